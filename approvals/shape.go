package approvals

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A shape is what a schema proves about an argument. It decides whether a card
// may speak the value in its own voice.
type shape int

const (
	anything shape = iota // lists, objects, mixed types: shown as JSON
	freeText
	word    // a string whose pattern leaves no room for a sentence
	choice  // one of the operator's own values
	scalar  // an integer or a boolean
	decimal // a number
)

func (s shape) closed() bool { return s >= word }

func shapeOf(schema *jsonschema.Schema) shape {
	if schema.Enum != nil || schema.Const != nil {
		return choice
	}
	if schema.Types == nil {
		return anything
	}
	switch strings.Join(schema.Types.ToStrings(), ",") {
	case "integer", "boolean":
		return scalar
	case "number":
		return decimal
	case "string":
		if schema.Pattern != nil && bindsToWord(schema.Pattern.String()) {
			return word
		}
		return freeText
	}
	return anything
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

// A loose pattern such as ^\S+$ still admits markup, addresses and look-alike
// spaces, so each value is checked too. Facts have no schema, and get less room.
var (
	argumentWord = regexp.MustCompile(`^[\w.#/@:+=-]{1,100}$`)
	factWord     = regexp.MustCompile(`^\w[\w.#/-]{0,39}$`)
)

func (p parameter) span(value any) Span {
	text := display(value)
	switch {
	case p.shape == anything:
		return Span{string(canonical(value)), FromAgent}
	case p.shape == freeText, p.shape == word && (!argumentWord.MatchString(text) || strings.Contains(text, "://")):
		return Span{text, FromAgent}
	}
	return Span{text, FromData}
}

func factSpan(value any) Span {
	text := display(value)
	switch value.(type) {
	case nil:
		return absent
	case bool, int64, float64:
		return Span{text, FromData}
	case string:
		if factWord.MatchString(text) {
			return Span{text, FromData}
		}
	}
	return Span{text, FromStorage}
}
