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
	Links []Link  `json:"links,omitempty"`
}

// A Field is one labelled line.
type Field struct {
	Label string `json:"label"`
	Spans []Span `json:"spans"`
	// Table, if set, is the same value as Spans, for a surface with room for it.
	Table *Table `json:"table,omitempty"`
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
	links  []template
	result template
}

func (a *Action) compileCard(found *flaws) (c cardTemplate) {
	var err error
	c.title, err = a.compileTemplate(a.def.Card.Title, false)
	found.add(err, "card", "title")
	for _, f := range a.def.Card.Fields {
		t, err := a.compileTemplate(f.Template, false)
		found.add(err, "card", "fields", f.Label)
		c.fields = append(c.fields, t)
	}
	for _, l := range a.def.Card.Links {
		t, err := a.compileLink(l.Template)
		found.add(err, "card", "links", l.Label)
		c.links = append(c.links, t)
	}
	if len(c.links) > maxLinks {
		found.add(fmt.Errorf("a card has room for %d links", maxLinks), "card", "links")
	}
	for _, name := range a.def.Card.Tables {
		found.add(a.checkName("args", name), "card", "tables")
	}
	c.result, err = a.compileTemplate(a.def.Card.Result, true)
	found.add(err, "card", "result")
	return c
}

func (a *Action) summarise(in Inputs, result any) ([]Span, error) {
	return (&filling{action: a, inputs: in, result: result, shown: map[string]bool{}}).fill(a.card.result)
}

func (a *Action) writeCard(inputs Inputs) (Card, error) {
	var card Card
	in := &filling{action: a, inputs: inputs, shown: map[string]bool{}}

	for i, l := range a.def.Card.Links {
		address, err := in.link(a.card.links[i])
		if err != nil {
			return card, fmt.Errorf("its link %s: %w", l.Label, err)
		}
		if address != "" {
			card.Links = append(card.Links, Link{l.Label, address})
		}
	}
	clear(in.shown) // what is inside an address has not been shown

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
		card.Fields = append(card.Fields, Field{Label: f.Label, Spans: spans})
	}
	for _, p := range a.parameters {
		if value := inputs.Get(p.name); value != nil {
			field := Field{Label: p.name, Spans: []Span{p.span(value)}}
			if slices.Contains(a.def.Card.Tables, p.name) {
				field.Table = tableOf(p.name, value)
			}
			card.Arguments = append(card.Arguments, field)
		}
	}
	for _, f := range a.def.Facts {
		values := columns(f.Name, inputs.facts[f.Name])
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if !in.shown[name] && !in.shown[f.Name] {
				card.Facts = append(card.Facts, Field{Label: name, Spans: []Span{factSpan(values[name])}})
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
