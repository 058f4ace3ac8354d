package render

import (
	"strings"
	"unicode/utf16"
)

// minRunSize is the least that a run counts for, so that a budget for characters
// also bounds the number of elements.
const minRunSize = 20

// A passage is a line, a paragraph, an item of a list or a preformatted area. Its
// text is already spelled out.
type passage struct {
	kind kind
	runs []run
	// quoted draws the bar of a quotation beside a list or a preformatted area.
	quoted bool
	// indent and number place an item in its list. A bullet has no number.
	indent, number int
	// caption says what this is, again, if it runs on into another part.
	caption string
}

// An entry is passages that belong together, such as a label and its value.
type entry []passage

func line(runs ...run) passage { return passage{kind: section, runs: runs} }

// length counts UTF-16 units, the strictest reading of Slack's "characters".
func length(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func (r run) size() int { return max(minRunSize, length(r.Text)+len(r.URL)+len(r.Fallback)) }

func (e entry) size() (n int) {
	for _, p := range e {
		n += len("\n\n")
		for _, r := range p.runs {
			n += r.size()
		}
	}
	return n
}

func (e entry) text() string {
	var out strings.Builder
	for _, p := range e {
		for _, r := range p.runs {
			out.WriteString(r.Text)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// richText draws passages as one block.
func richText(passages []passage) block {
	b := block{Type: "rich_text"}
	for len(passages) > 0 {
		n := 1
		for n < len(passages) && passages[n].joins(passages[n-1]) {
			n++
		}
		b.Elements = append(b.Elements, containerFor(passages[:n]))
		passages = passages[n:]
	}
	return b
}

// joins reports whether p belongs in the same container as the passage before it.
func (p passage) joins(before passage) bool {
	switch {
	case p.kind != before.kind, p.kind == preformatted, p.indent != before.indent:
		return false
	case before.number == 0:
		return p.number == 0
	}
	return p.number == before.number+1
}

func containerFor(passages []passage) container {
	first := passages[0]
	c := container{Type: first.kind}
	if first.quoted {
		c.Border = 1
	}
	if first.kind == list {
		c.Style, c.Indent = "bullet", first.indent
		if first.number > 0 {
			c.Style, c.Offset = "ordered", first.number-1
		}
		for _, p := range passages {
			c.Elements = append(c.Elements, container{Type: section, Elements: merge(p.runs)})
		}
		return c
	}
	gap := []run{plain("\n")}
	if first.kind == quotation {
		gap = []run{plain("\n\n")}
	}
	pieces := [][]run{first.runs}
	for _, p := range passages[1:] {
		pieces = append(pieces, gap, p.runs)
	}
	c.Elements = merge(pieces...)
	return c
}

// merge joins neighbours of one style and drops empty text, which Slack refuses.
func merge(pieces ...[]run) []element {
	var merged []element
	last := new(run)
	for _, runs := range pieces {
		for _, r := range runs {
			switch {
			case r.Type == "text" && r.Text == "":
			case r.Type == "text" && last.Type == "text" && r.Style == last.Style:
				last.Text += r.Text
			default:
				last = new(r)
				merged = append(merged, last)
			}
		}
	}
	if len(merged) == 0 {
		return []element{plain(" ")}
	}
	return merged
}
