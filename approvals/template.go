package approvals

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"cel.dev/cel-go/cel"
)

// A template is compiled from Go's syntax but not run by Go's engine, which
// would flatten the result and lose track of who wrote which part.
type template []piece

// A piece is text, a value, an amount of money or a choice between templates.
type piece struct {
	text            string
	value           *operand
	currency        *operand
	condition       bool
	then, otherwise template
}

// An operand is a path under args, facts or result, or else a string constant.
type operand struct {
	path     []string
	constant string
}

var errTemplateSyntax = errors.New(`a card can use {{.args.NAME}}, {{.facts.NAME.COLUMN}}, {{money CENTS "USD"}} and {{if VALUE}}…{{else}}…{{end}}`)

// A templateScope is what a template may name. Only a result's may name .result.
type templateScope struct {
	*Action
	result bool
}

func (a *Action) compileTemplate(source string, result bool) (template, error) {
	tree := parse.New("card")
	tree.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	if _, err := tree.Parse(source, "", "", trees); err != nil {
		return nil, fmt.Errorf("not a valid template: %s", strings.TrimPrefix(err.Error(), "template: card:1: "))
	}
	if len(trees) > 1 {
		return nil, errTemplateSyntax
	}
	return templateScope{a, result}.compileNodes(tree.Root)
}

func (a templateScope) compileNodes(list *parse.ListNode) (t template, err error) {
	if list == nil {
		return nil, nil
	}
	for _, node := range list.Nodes {
		var p piece
		switch node := node.(type) {
		case *parse.TextNode:
			p.text = string(node.Text)
		case *parse.ActionNode:
			p, err = a.compilePipe(node.Pipe)
		case *parse.IfNode:
			p, err = a.compileIf(node)
		default:
			err = fmt.Errorf("cannot use %s: %w", node, errTemplateSyntax)
		}
		if err != nil {
			return nil, err
		}
		t = append(t, p)
	}
	return t, nil
}

func (a templateScope) compileIf(node *parse.IfNode) (piece, error) {
	p, err := a.compilePipe(node.Pipe)
	if err != nil {
		return p, err
	}
	p.condition = true
	if p.then, err = a.compileNodes(node.List); err != nil {
		return p, err
	}
	p.otherwise, err = a.compileNodes(node.ElseList)
	return p, err
}

func (a templateScope) compilePipe(pipe *parse.PipeNode) (p piece, err error) {
	if len(pipe.Decl) == 0 && len(pipe.Cmds) == 1 {
		switch words := pipe.Cmds[0].Args; {
		case len(words) == 1:
			p.value, err = a.compilePath(words[0])
			return p, err
		case len(words) == 3 && words[0].String() == "money":
			if p.value, err = a.compilePath(words[1]); err != nil {
				return p, err
			}
			if arg, _ := a.parameter(p.value.path[len(p.value.path)-1]); p.value.path[0] == "args" && !slices.Contains([]*cel.Type{cel.IntType, cel.DynType}, arg.celType()) {
				return p, fmt.Errorf("money needs an integer, in the currency's smallest unit, and args.%s is not one", arg.name)
			}
			if code, ok := words[2].(*parse.StringNode); ok {
				p.currency = &operand{constant: code.Text}
				_, err = money(0, code.Text)
			} else {
				p.currency, err = a.compilePath(words[2])
			}
			return p, err
		}
	}
	return p, fmt.Errorf("cannot use {{%s}}: %w", pipe, errTemplateSyntax)
}

func (a templateScope) compilePath(node parse.Node) (*operand, error) {
	field, ok := node.(*parse.FieldNode)
	if ok && a.result && field.Ident[0] == "result" {
		return &operand{path: field.Ident}, nil
	}
	if !ok || len(field.Ident) < 2 || field.Ident[0] != "args" && field.Ident[0] != "facts" {
		return nil, fmt.Errorf("cannot use %s: %w", node, errTemplateSyntax)
	}
	root, name := field.Ident[0], field.Ident[1]
	if err := a.checkName(root, name); err != nil {
		return nil, err
	}
	// A parameter without a schema has a flaw of its own.
	if p, _ := a.parameter(name); root == "args" && p.schema != nil && (!p.shape.closed() || len(field.Ident) > 2) {
		return nil, fmt.Errorf("args.%s is free text, with which the agent could write the card; leave it out (every argument is listed anyway), or give it an enum or a ^…$ pattern that admits no space", name)
	}
	return &operand{path: field.Ident}, nil
}

// A filling is one request's values on their way into templates.
type filling struct {
	action *Action
	inputs Inputs
	result any
	title  bool
	shown  map[string]bool // facts that the card already shows, as fact.column
}

func (in *filling) fill(t template) (spans []Span, err error) {
	for _, p := range t {
		more, err := in.fillPiece(p)
		if err != nil {
			return nil, err
		}
		spans = append(spans, more...)
	}
	return spans, nil
}

func (in *filling) fillPiece(p piece) ([]Span, error) {
	if p.value == nil {
		return []Span{{p.text, FromOperator}}, nil
	}
	value, err := in.resolve(p.value)
	if err != nil {
		return nil, err
	}
	if p.condition {
		if value == nil || value == false || value == "" || value == int64(0) {
			return in.fill(p.otherwise)
		}
		return in.fill(p.then)
	}
	span, err := in.span(p, value)
	if err != nil {
		return nil, err
	}
	if in.title && (span.Author == FromAgent || span.Author == FromStorage) {
		return []Span{{"(see below)", FromOperator}}, nil
	}
	if p.value.path[0] == "facts" {
		in.shown[strings.Join(p.value.path[1:], ".")] = true
	}
	return []Span{span}, nil
}

func (in *filling) span(p piece, value any) (Span, error) {
	switch {
	case value == nil:
		return absent, nil
	case p.currency != nil:
		code, err := in.resolve(p.currency)
		if err != nil {
			return Span{}, err
		}
		minor, whole := value.(int64)
		if !whole {
			return Span{}, fmt.Errorf("money needs a whole number, which %s is not", strings.Join(p.value.path, "."))
		}
		text, err := money(minor, display(code))
		return Span{text, FromData}, err
	case p.value.path[0] == "args":
		param, _ := in.action.parameter(p.value.path[1])
		return param.span(value), nil
	}
	return factSpan(value), nil
}

func (in *filling) resolve(o *operand) (any, error) {
	if o.path == nil {
		return o.constant, nil
	}
	if o.path[0] == "args" {
		return in.inputs.Get(o.path[1]), nil
	}
	value := object{"facts": in.inputs.facts, "result": in.result}[o.path[0]]
	for _, step := range o.path[1:] {
		if value == nil {
			break
		}
		row, _ := value.(object)
		var found bool
		if value, found = row[step]; !found {
			return nil, fmt.Errorf("there is no %s", strings.Join(o.path, "."))
		}
	}
	return value, nil
}
