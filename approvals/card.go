package approvals

import "github.com/countersign-dev/countersign/approvals/internal/card"

// A Card is a request's wording, frozen at the proposal. That of a plan follows its steps.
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
	// Warnings say what is unusual, the most important first. In those of a plan, the first span
	// names the items.
	Warnings []Field `json:"warnings,omitempty"`
}

// A Field is one labelled line.
type Field struct {
	Label string `json:"label"`
	Spans []Span `json:"spans"`
	// Table, if set, is the same value as Spans and has their author, for a surface with room for it.
	Table *Table `json:"table,omitempty"`
	// Shown marks an argument that the Title or one of the Fields shows in full, so that a
	// surface which draws those need not repeat it.
	Shown bool `json:"shown,omitzero"`
	// Diff marks a field whose one span is the server's line diff. The first byte of each line
	// is the server's: a space for a line that stays, - for one that goes, + for one that
	// comes, \ to say that the line above has no newline, and @ to count lines that are left out.
	Diff bool `json:"diff,omitzero"`
}

// A Span is a run of text with one author.
type Span struct {
	Text   string `json:"text"`
	Author Author `json:"author"`
	// Money, if set, is the number in Text as an amount with its currency, such as $240.00.
	// It is what people should see.
	Money string `json:"money,omitempty"`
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

// A Link leads to a host of the operator's choosing, such as a diff or a ticket.
type Link struct {
	Label string `json:"label"`
	URL   string `json:"url"`
}

// A Table is a list in rows. Each cell is a JSON value, so that "1" and 1
// differ, or an amount such as $240.00, or is empty where an item lacks that column.
type Table struct {
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
}

// The rest copies what package card wrote into the public types above.

func cardOf(c card.Card) Card {
	link := func(l card.Link) Link { return Link(l) }
	return Card{
		Title: c.Title, Fields: mapSlice(c.Fields, fieldOf), Arguments: mapSlice(c.Arguments, fieldOf), Facts: mapSlice(c.Facts, fieldOf),
		Links: mapSlice(c.Links, link),
	}
}

func fieldOf(f card.Field) Field {
	return Field{Label: f.Label, Spans: mapSlice(f.Spans, spanOf), Table: (*Table)(f.Table), Shown: f.Shown, Diff: f.Diff}
}

func spanOf(s card.Span) Span { return Span{s.Text, Author(s.Author), s.Money} }
