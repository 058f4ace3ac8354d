package card

import (
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// A Span is a run of text with one author.
type Span struct {
	Text   string
	Author Author
	Money  string
}

// An Author says how far a span can be trusted. These values are stored.
type Author string

// The authors, as package approvals documents them.
const (
	FromOperator Author = "operator"
	FromData     Author = "data"
	FromAgent    Author = "agent"
	FromStorage  Author = "stored"
)

// Absent stands for a value that is not there.
var Absent = Span{Text: "(none)", Author: FromOperator}

// A loose pattern such as ^\S+$ still admits markup, addresses and look-alike
// spaces, so each value is checked too. Facts have no schema, and get less room.
var (
	argumentWord = regexp.MustCompile(`^[\w.#/@:+=-]{1,100}$`)
	factWord     = regexp.MustCompile(`^\w[\w.#/-]{0,39}$`)
)

// ArgumentSpan says who wrote an argument: only what cannot hold a sentence counts as data.
func ArgumentSpan(shape policy.Shape, value any) Span {
	text := jsonvalue.Display(value)
	switch {
	case shape == policy.Anything:
		return Span{Text: string(jsonvalue.Canonical(value)), Author: FromAgent}
	case shape == policy.FreeText, shape == policy.Word && (!argumentWord.MatchString(text) || strings.Contains(text, "://")):
		return Span{Text: text, Author: FromAgent}
	}
	return Span{Text: text, Author: FromData}
}

// FactSpan does the same for a fact or a result.
func FactSpan(value any) Span {
	text := jsonvalue.Display(value)
	switch value.(type) {
	case nil:
		return Absent
	case bool, int64, float64:
		return Span{Text: text, Author: FromData}
	case string:
		if factWord.MatchString(text) {
			return Span{Text: text, Author: FromData}
		}
	}
	return Span{Text: text, Author: FromStorage}
}

// Columns splits a fact that is a row into fact.column values. A row whose keys
// are not plain words stays whole, so that stored text never becomes a label.
func Columns(name string, fact any) jsonvalue.Object {
	row, _ := fact.(jsonvalue.Object)
	split := jsonvalue.Object{}
	for column, value := range row {
		if !factWord.MatchString(column) {
			return jsonvalue.Object{name: fact}
		}
		split[name+"."+column] = value
	}
	if len(split) == 0 {
		return jsonvalue.Object{name: fact}
	}
	return split
}
