package approvals

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Card is a request's wording, frozen at the proposal.
type Card struct {
	// Title holds the operator's words and checked values, never free text.
	Title string `json:"title"`
	// Fields come from the operator's template.
	Fields []Field `json:"fields,omitempty"`
	// Arguments lists every argument that will run.
	Arguments []Field `json:"arguments,omitempty"`
	// Facts lists those facts that the template does not show.
	Facts []Field `json:"facts,omitempty"`
}

// A Field is one labelled line.
type Field struct {
	Label string `json:"label"`
	Spans []Span `json:"spans"`
}

// A Span is a run of text with one author.
type Span struct {
	Text   string `json:"text"`
	Author Author `json:"author"`
}

// An Author says how far a span can be trusted.
type Author string

// The authors of a card's text.
const (
	FromOperator Author = "operator" // a template's own words
	FromData     Author = "data"     // a number, a choice or a single word
	FromAgent    Author = "agent"    // a free-text argument
	FromStorage  Author = "stored"   // free text among the facts; anyone may have written it
)

var absent = Span{"(none)", FromOperator}

type cardTemplate struct {
	title  template
	fields []template
}

func (a *Action) compileCard(found *flaws) (c cardTemplate) {
	var err error
	c.title, err = a.compileTemplate(a.def.Card.Title)
	found.add(err, "card", "title")
	for _, f := range a.def.Card.Fields {
		t, err := a.compileTemplate(f.Template)
		found.add(err, "card", "fields", f.Label)
		c.fields = append(c.fields, t)
	}
	return c
}

func (a *Action) writeCard(args Arguments, facts object) (Card, error) {
	var card Card
	in := &filling{action: a, args: args, facts: facts, shown: map[string]bool{}}

	in.title = true
	spans, err := in.fill(a.card.title)
	if err != nil {
		return card, fmt.Errorf("its title: %w", err)
	}
	for _, span := range spans {
		card.Title += span.Text
	}
	if card.Title = strings.Join(strings.Fields(card.Title), " "); card.Title == "" {
		card.Title = "Run " + a.Name()
	}

	in.title = false
	for i, f := range a.def.Card.Fields {
		spans, err := in.fill(a.card.fields[i])
		if err != nil {
			return card, fmt.Errorf("its field %s: %w", f.Label, err)
		}
		card.Fields = append(card.Fields, Field{f.Label, spans})
	}
	for _, p := range a.parameters {
		if value := args.Get(p.name); value != nil {
			card.Arguments = append(card.Arguments, Field{p.name, []Span{p.span(value)}})
		}
	}
	for _, f := range a.def.Facts {
		values := columns(f.Name, facts[f.Name])
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if !in.shown[name] && !in.shown[f.Name] {
				card.Facts = append(card.Facts, Field{name, []Span{factSpan(values[name])}})
			}
		}
	}
	return card, nil
}

// columns splits a fact that is a row into fact.column values. A row whose keys
// are not plain words stays whole, so that stored text never becomes a label.
func columns(name string, fact any) object {
	row, _ := fact.(object)
	split := object{}
	for column, value := range row {
		if !factWord.MatchString(column) {
			return object{name: fact}
		}
		split[name+"."+column] = value
	}
	if len(split) == 0 {
		return object{name: fact}
	}
	return split
}
