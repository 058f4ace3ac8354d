package card

import (
	"errors"
	"fmt"
	"strings"
	"text/template/parse"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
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
	*policy.Action
	digits minorDigits
	result bool
	// freeText admits arguments that can hold a sentence.
	freeText bool
}

func (a templateScope) compile(source string) (template, error) {
	tree := parse.New("card")
	tree.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	if _, err := tree.Parse(source, "", "", trees); err != nil {
		return nil, fmt.Errorf("not a valid template: %s", strings.TrimPrefix(err.Error(), "template: card:1: "))
	}
	if len(trees) > 1 {
		return nil, errTemplateSyntax
	}
	return a.compileNodes(tree.Root)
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
			if arg, _ := a.Parameter(p.value.path[len(p.value.path)-1]); p.value.path[0] == "args" && !arg.MayBeInteger() {
				return p, fmt.Errorf("money needs an integer, in the currency's smallest unit, and args.%s is not one", arg.Name)
			}
			if code, ok := words[2].(*parse.StringNode); ok {
				p.currency = &operand{constant: code.Text}
				_, err = a.digits.money(0, code.Text)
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
	if err := a.CheckName(root, name); err != nil {
		return nil, err
	}
	if len(field.Ident) > 2 && root == "facts" {
		return &operand{path: field.Ident}, a.CheckColumn(name, field.Ident[2])
	}
	if a.freeText && root == "args" {
		if len(field.Ident) > 2 {
			return nil, fmt.Errorf("a diff takes an argument whole; write .args.%s", name)
		}
		return &operand{path: field.Ident}, nil
	}
	// A parameter without a schema has a flaw of its own.
	if p, _ := a.Parameter(name); root == "args" && p.Valid() && (!p.Shape.Closed() || len(field.Ident) > 2) {
		return nil, fmt.Errorf("args.%s is free text, with which the agent could write the card; leave it out (every argument is listed anyway), or give it an enum or a ^…$ pattern that admits no space", name)
	}
	return &operand{path: field.Ident}, nil
}
