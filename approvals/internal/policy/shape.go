package policy

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A Shape is what a schema proves about an argument. It decides whether a card
// may speak the value in its own voice.
type Shape int

// The shapes.
const (
	Anything Shape = iota // lists, objects, mixed types: shown as JSON
	FreeText
	Word    // a string whose pattern leaves no room for a sentence
	Choice  // one of the operator's own values
	Scalar  // an integer or a boolean
	Decimal // a number
)

// Closed reports whether a value of this shape cannot hold a sentence of the agent's.
func (s Shape) Closed() bool { return s >= Word }

func shapeOf(schema *jsonschema.Schema) Shape {
	if schema.Enum != nil || schema.Const != nil {
		return Choice
	}
	if schema.Types == nil {
		return Anything
	}
	switch strings.Join(schema.Types.ToStrings(), ",") {
	case "integer", "boolean":
		return Scalar
	case "number":
		return Decimal
	case "string":
		if schema.Pattern != nil && bindsToWord(schema.Pattern.String()) {
			return Word
		}
		return FreeText
	}
	return Anything
}

// bindsToWord reports whether pattern covers the whole value and admits no space.
func bindsToWord(pattern string) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || re.Op != syntax.OpConcat {
		return false
	}
	return re.Sub[0].Op == syntax.OpBeginText && re.Sub[len(re.Sub)-1].Op == syntax.OpEndText && !admitsSpace(re)
}

func admitsSpace(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral, syntax.OpCharClass: // a class lists its ranges in order
		return slices.ContainsFunc(re.Rune, func(r rune) bool { return r <= ' ' })
	}
	return slices.ContainsFunc(re.Sub, admitsSpace)
}
