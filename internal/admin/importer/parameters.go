package importer

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A parameter is one property of a call's input, gathered from all the places that name it.
type parameter struct {
	// schemas all apply. There are none if the name is only listed as required.
	schemas  []any
	required bool
	// conditional schemas apply only to some calls. They are used if there are no others.
	conditional []any
}

func (p parameter) schema() any {
	switch {
	case len(p.schemas) > 1:
		return jsonObject{"allOf": p.schemas}
	case len(p.schemas) == 1:
		return p.schemas[0]
	}
	return oneOrAnyOf(p.conditional)
}

func oneOrAnyOf(schemas []any) any {
	switch len(schemas) {
	case 0:
		return jsonObject{}
	case 1:
		return schemas[0]
	}
	return jsonObject{"anyOf": schemas}
}

func appendSchemas(schemas []any, more ...any) []any {
	for _, schema := range more {
		if !slices.ContainsFunc(schemas, func(other any) bool { return reflect.DeepEqual(schema, other) }) {
			schemas = append(slices.Clip(schemas), schema)
		}
	}
	return schemas
}

type parameters map[string]parameter

// addAll adds parameters that apply to every call.
func (ps parameters) addAll(more parameters) {
	for name, p := range more {
		old := ps[name]
		ps[name] = parameter{appendSchemas(old.schemas, p.schemas...), old.required || p.required, appendSchemas(old.conditional, p.conditional...)}
	}
}

// addChoices adds the parameters of forms of which a call takes one. A parameter is
// required only if each form requires it.
func (ps parameters) addChoices(forms ...parameters) {
	names := parameters{}
	for _, form := range forms {
		maps.Copy(names, form)
	}
	for name := range names {
		var schemas []any
		required, everywhere := true, true
		for _, form := range forms {
			p := form[name]
			required, everywhere = required && p.required, everywhere && len(p.schemas) > 0
			if len(p.schemas)+len(p.conditional) > 0 {
				schemas = appendSchemas(schemas, p.schema())
			}
		}
		if everywhere {
			ps.addAll(parameters{name: {schemas: []any{oneOrAnyOf(schemas)}, required: required}})
		} else {
			ps.addAll(parameters{name: {conditional: schemas, required: required}})
		}
	}
}

// flatten gives the properties of an object's schema, since an action's arguments are one
// flat list. It notes each rule that such a list cannot hold.
func (d *schemaDrafter) flatten(schema any) (found parameters, lost []string) {
	d.start()
	found = d.parameters(schema, "", 0)
	return found, d.lost
}

func (d *schemaDrafter) parameters(value any, path string, depth int) parameters {
	found := parameters{}
	schema, ok := d.enter(value, path, depth)
	if !ok {
		return found
	}
	inner := func(value any, step string) parameters { return d.parameters(value, path+step+"/", depth+1) }
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		object, isObject := schema[keyword].(jsonObject)
		list, isList := schema[keyword].([]any)
		switch {
		case keyword == "properties" && isObject:
			for name, property := range object {
				found.addAll(parameters{name: {schemas: []any{property}}})
			}
		case keyword == "required" && isList:
			for _, item := range list {
				if name, ok := item.(string); ok {
					found.addAll(parameters{name: {required: true}})
				}
			}
		case keyword == "allOf" && isList:
			for i, part := range list {
				found.addAll(inner(part, keyword+"/"+strconv.Itoa(i)))
			}
		case (keyword == "oneOf" || keyword == "anyOf") && isList:
			forms := make([]parameters, len(list))
			for i, form := range list {
				forms[i] = inner(form, keyword+"/"+strconv.Itoa(i))
				d.lose(path+keyword+"/"+strconv.Itoa(i), "one form of the call, which "+forms[i].summary())
			}
			found.addChoices(forms...)
		case keyword == "then", keyword == "else":
			form := inner(schema[keyword], keyword)
			d.lose(path+keyword, "a condition, under which the call "+form.summary())
			found.addChoices(form, nil)
		case (keyword == "dependentSchemas" || keyword == "dependencies" || keyword == "dependentRequired") && isObject:
			for _, name := range slices.Sorted(maps.Keys(object)) {
				rule := object[name]
				if names, ok := rule.([]any); ok {
					rule = jsonObject{"required": names}
				}
				form := inner(rule, keyword+"/"+name)
				d.lose(path+keyword+"/"+name, "a condition, under which the call "+form.summary())
				found.addChoices(form, nil)
			}
		case keyword == "type" && schema[keyword] == "object", d.ignores(keyword):
		case keyword == "additionalProperties" || keyword == "unevaluatedProperties" || keyword == "patternProperties":
			if schema[keyword] != false {
				d.lose(path+keyword, "the call takes parameters that it does not name; add those that you need")
			}
		default:
			d.lose(path+keyword, "")
		}
	}
	return found
}

// summary says which parameters a form of the call has.
func (ps parameters) summary() string {
	var required, optional []string
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		if ps[name].required {
			required = append(required, name)
		} else {
			optional = append(optional, name)
		}
	}
	summary := "needs " + comment(strings.Join(required, ", "))
	if len(required) == 0 {
		summary = "needs nothing more"
	}
	if len(optional) > 0 {
		summary += " and may have " + comment(strings.Join(optional, ", "))
	}
	return summary
}
