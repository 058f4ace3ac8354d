package main

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A surface is one line for each exported name, and those that show a foreign type.
type surface struct {
	lines, leaks []string

	module  *module
	pkg     *types.Package
	foreign []string // named so far by the line being written
}

func describe(m *module) *surface {
	s := &surface{module: m}
	for _, s.pkg = range m.public {
		for _, name := range s.pkg.Scope().Names() {
			if object := s.pkg.Scope().Lookup(name); object.Exported() {
				s.object(object)
			}
		}
	}
	return s
}

func (s *surface) object(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		s.add("const %s %s = %s", o.Name(), s.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		s.add("var %s %s", o.Name(), s.spell(o.Type()))
	case *types.Func:
		s.add("func %s%s", o.Name(), s.signature(o))
	case *types.TypeName:
		s.declaration(o)
		s.fields(o.Name(), o.Type(), map[types.Type]bool{})
		s.methods(o)
	}
}

func (s *surface) declaration(o *types.TypeName) {
	name := s.spell(o.Type()) // with its type parameters
	if o.IsAlias() {
		s.add("type %s = %s", name, s.spell(types.Unalias(o.Type())))
	} else if _, ok := o.Type().Underlying().(*types.Struct); ok {
		s.add("type %s struct", name)
	} else if i, ok := o.Type().Underlying().(*types.Interface); ok && i.IsMethodSet() {
		s.add("type %s interface", name)
	} else {
		s.add("type %s %s", name, s.spell(o.Type().Underlying()))
	}
}

// fields includes those that an unexported embedded struct promotes.
func (s *surface) fields(owner string, t types.Type, seen map[types.Type]bool) {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	structure, ok := t.Underlying().(*types.Struct)
	if !ok || seen[t] {
		return
	}
	seen[t] = true
	for f := range structure.Fields() {
		switch {
		case f.Exported() && f.Embedded():
			s.add("field %s.%s %s (embedded)", owner, f.Name(), s.spell(f.Type()))
		case f.Exported():
			s.add("field %s.%s %s", owner, f.Name(), s.spell(f.Type()))
		case f.Embedded():
			s.fields(owner, f.Type(), seen)
		}
	}
}

// methods includes promoted ones.
func (s *surface) methods(o *types.TypeName) {
	onValue := types.NewMethodSet(o.Type())
	for m := range onValue.Methods() {
		if m.Obj().Exported() {
			s.add("method (%s) %s%s", o.Name(), m.Obj().Name(), s.signature(m.Obj()))
		}
	}
	for m := range types.NewMethodSet(types.NewPointer(o.Type())).Methods() {
		if m.Obj().Exported() && onValue.Lookup(nil, m.Obj().Name()) == nil {
			s.add("method (*%s) %s%s", o.Name(), m.Obj().Name(), s.signature(m.Obj()))
		}
	}
}

// madeUp matches the names that the compiler gives the results of a function that
// returns from within a range over an iterator. They would tie the list to its body.
var madeUp = regexp.MustCompile(`#\w+ `)

func (s *surface) signature(f types.Object) string {
	return madeUp.ReplaceAllString(strings.TrimPrefix(s.spell(f.Type()), "func"), "")
}

// spell writes a type out. The printer asks about the package of every name in it,
// however deep, which is how foreign ones are found.
func (s *surface) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == s.pkg {
			return ""
		}
		if !s.module.allowed[p.Path()] && !slices.Contains(s.foreign, p.Path()) {
			s.foreign = append(s.foreign, p.Path())
		}
		return p.Name()
	})
}

func (s *surface) add(format string, args ...any) {
	line := strings.TrimPrefix(s.pkg.Path(), s.module.path+"/") + ": " + fmt.Sprintf(format, args...)
	s.lines = append(s.lines, line)
	if len(s.foreign) > 0 {
		s.leaks = append(s.leaks, fmt.Sprintf("%s (from %s)", line, strings.Join(s.foreign, ", ")))
	}
	s.foreign = nil
}
