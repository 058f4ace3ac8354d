package card

import (
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// A filling is one request's values on their way into templates.
type filling struct {
	action *policy.Action
	digits minorDigits
	inputs policy.Inputs
	result any
	title  bool
	// comparing is set while a side of a diff is filled.
	comparing bool
	// sources has, for each span so far, the path of the value that it holds, or nil.
	sources [][]string
	shown   map[string]bool // what the card already shows in full, as args.NAME or facts.NAME.COLUMN
	// amounts are those shown so far, and label is that of the field being filled.
	amounts []Amount
	label   string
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
		in.sources = append(in.sources, nil)
		return []Span{{Text: p.text, Author: FromOperator}}, nil
	}
	value, err := in.resolve(p.value)
	if err != nil {
		return nil, err
	}
	if p.condition {
		if isEmpty(value) {
			return in.fill(p.otherwise)
		}
		return in.fill(p.then)
	}
	span, err := in.span(p, value)
	if err != nil {
		return nil, err
	}
	if in.comparing && (p.currency == nil || value == nil) {
		span.Text = sideText(value)
	}
	if in.title && (span.Author == FromAgent || span.Author == FromStorage) {
		in.sources = append(in.sources, nil)
		return []Span{{Text: "(see below)", Author: FromOperator}}, nil
	}
	in.sources = append(in.sources, p.value.path)
	return []Span{span}, nil
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case jsonvalue.Object:
		return len(v) == 0
	}
	return value == nil || value == false || value == "" || value == int64(0)
}

func (in *filling) span(p piece, value any) (Span, error) {
	switch {
	case value == nil:
		return Absent, nil
	case p.currency != nil:
		code, err := in.resolve(p.currency)
		if err != nil {
			return Span{}, err
		}
		minor, whole := value.(int64)
		if !whole {
			return Span{}, fmt.Errorf("money needs a whole number, which %s is not", strings.Join(p.value.path, "."))
		}
		in.noteAmount(p.value.name(), minor, jsonvalue.Display(code))
		text, err := in.digits.money(minor, jsonvalue.Display(code))
		return Span{Text: text, Author: FromData}, err
	case p.value.path[0] == "args":
		param, _ := in.action.Parameter(p.value.path[1])
		return ArgumentSpan(param.Shape, value), nil
	}
	return FactSpan(value), nil
}

func (in *filling) resolve(o *operand) (any, error) {
	if o.path == nil {
		return o.constant, nil
	}
	if o.path[0] == "args" {
		return in.inputs.Args[o.path[1]], nil
	}
	value := jsonvalue.Object{"facts": in.inputs.Facts, "result": in.result}[o.path[0]]
	for _, step := range o.path[1:] {
		if value == nil {
			break
		}
		row, _ := value.(jsonvalue.Object)
		var found bool
		if value, found = row[step]; !found {
			return nil, fmt.Errorf("there is no %s", strings.Join(o.path, "."))
		}
	}
	return value, nil
}
