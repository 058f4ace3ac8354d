// Package card compiles an action's templates and fills them with a request's values.
// Every part of the result is marked with who wrote it. Free text never appears in a title.
package card

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// A Card is a request's wording. Package approvals documents the fields of these types.
type Card struct {
	Title                    string
	Fields, Arguments, Facts []Field
	Links                    []Link
	Amounts                  []Amount
}

// A Field is one labelled line.
type Field struct {
	Label string
	Spans []Span
	Table *Table
	Shown bool
	Diff  bool
}

// A Link leads to a host of the operator's choosing.
type Link struct{ Label, URL string }

// A Table is a list in rows.
type Table struct {
	Columns []string
	Rows    [][]string
}

// A Writer holds the compiled templates of one action.
type Writer struct {
	action        *policy.Action
	text          policy.CardText
	title, result template
	fields, links []template
	diffs         []diff
	tables        []string        // as args.NAME or facts.NAME
	columns       []policy.Column // with their tables named in that way
}

// Compile adds each flaw of the templates to found.
func Compile(action *policy.Action, text policy.CardText, found *policy.Flaws) *Writer {
	w, scope := &Writer{action: action, text: text}, templateScope{Action: action, digits: text.MinorDigits}
	for _, code := range slices.Sorted(maps.Keys(text.MinorDigits)) {
		found.Add(checkMinorDigits(code, text.MinorDigits[code]), "card", "minor_digits", code)
	}
	var err error
	w.title, err = scope.compile(text.Title)
	found.Add(err, "card", "title")
	for _, f := range text.Fields {
		t, err := scope.compile(f.Template)
		found.Add(err, "card", "fields", f.Label)
		w.fields = append(w.fields, t)
	}
	for _, l := range text.Links {
		t, err := scope.compileLink(l.Template)
		found.Add(err, "card", "links", l.Label)
		w.links = append(w.links, t)
	}
	if len(w.links) > maxLinks {
		found.Add(fmt.Errorf("a card has room for %d links", maxLinks), "card", "links")
	}
	for _, name := range text.Tables {
		path, err := tablePath(action, name)
		found.Add(err, "card", "tables")
		w.tables = append(w.tables, path)
	}
	w.compileColumns(found)
	for _, d := range text.Diffs {
		w.diffs = append(w.diffs, scope.compileDiff(d, found))
	}
	scope.result = true
	w.result, err = scope.compile(text.Result)
	found.Add(err, "card", "result")
	return w
}

// Summary puts an action's result into the operator's words.
func (w *Writer) Summary(in policy.Inputs, result any) ([]Span, error) {
	return (&filling{action: w.action, digits: w.text.MinorDigits, inputs: in, result: result, shown: map[string]bool{}}).fill(w.result)
}

// Write returns the card of a request. It shows every argument and every fact.
func (w *Writer) Write(inputs policy.Inputs) (Card, error) {
	var card Card
	in := &filling{action: w.action, digits: w.text.MinorDigits, inputs: inputs, shown: map[string]bool{}}

	for i, l := range w.text.Links {
		address, err := in.link(w.links[i])
		if err != nil {
			return card, fmt.Errorf("its link %s: %w", l.Label, err)
		}
		if address != "" {
			card.Links = append(card.Links, Link{l.Label, address})
		}
	}

	in.title, in.amounts = true, nil // nobody reads an amount in an address
	spans, err := in.fillShown(w.title)
	if err != nil {
		return card, fmt.Errorf("its title: %w", err)
	}
	if card.Title = strings.Join(strings.Fields(textOf(spans)), " "); card.Title == "" {
		card.Title = "Run " + w.action.Name()
	}

	in.title = false
	for i, f := range w.text.Fields {
		in.label = f.Label
		spans, err := in.fillShown(w.fields[i])
		if err != nil {
			return card, fmt.Errorf("its field %s: %w", f.Label, err)
		}
		card.Fields = append(card.Fields, Field{Label: f.Label, Spans: spans})
	}
	for i, d := range w.text.Diffs {
		in.label = d.Label
		field, err := in.diff(d.Label, w.diffs[i])
		if err != nil {
			return card, fmt.Errorf("its diff %s: %w", d.Label, err)
		}
		card.Fields = append(card.Fields, field)
	}
	if err := w.checkColumns(inputs); err != nil {
		return card, err
	}
	for _, p := range w.action.Parameters { // one that only the result shows as money has its unit in the list
		if minor, whole := inputs.Args[p.Name].(int64); whole {
			if code := w.currency(inputs, "args."+p.Name); code != "" {
				in.label = p.Name
				in.noteAmount("args."+p.Name, minor, code)
			}
		}
	}
	card.Amounts = in.amounts
	card.Arguments, card.Facts = w.arguments(in.shown, inputs), w.factsBesides(in.shown, inputs)
	return card, nil
}

func (w *Writer) arguments(shown map[string]bool, in policy.Inputs) (fields []Field) {
	for _, p := range w.action.Parameters {
		if value := in.Args[p.Name]; value != nil {
			field := Field{Label: p.Name, Spans: []Span{ArgumentSpan(p.Shape, value)}}
			field.Spans[0].Money = w.Money(in, "args."+p.Name, value)
			if slices.Contains(w.tables, "args."+p.Name) {
				field.Table = w.tableOf("args", p.Name, value)
			}
			field.Shown = shown["args."+p.Name] && field.Table == nil
			fields = append(fields, field)
		}
	}
	return fields
}

func (w *Writer) factsBesides(shown map[string]bool, in policy.Inputs) (fields []Field) {
	for _, fact := range w.action.FactNames() {
		if list, isList := in.Facts[fact].([]any); isList && slices.Contains(w.tables, "facts."+fact) {
			fields = append(fields, w.listField(fact, list))
			continue
		}
		values := Columns(fact, in.Facts[fact])
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if !shown["facts."+name] && !shown["facts."+fact] {
				fields = append(fields, Field{Label: name, Spans: []Span{w.factSpan(in, name, values[name])}})
			}
		}
	}
	return fields
}
