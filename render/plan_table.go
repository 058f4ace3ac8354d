package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	maxCell = 60
	// A wider table would wrap so often that a list is easier to read.
	maxRowWidth = 160
	// A table is drawn in pieces, each with its head, so that none is divided between parts.
	rowsAtOnce = 25
)

// cell returns a value as one cell, if it can be that and still be told from its neighbours.
// Free text goes between quotes.
func (l Line) cell() (text string, ok bool) {
	for _, span := range l.Spans {
		if span.Diff || strings.ContainsAny(span.Text, "\n|\"") {
			return "", false
		}
		if span.Caveat() != "" {
			span.Text = `"` + span.Text + `"`
		}
		text += span.Text
	}
	return text, l.Rows == nil && text != "" && length(text) <= maxCell && !strings.Contains(l.Label, "|")
}

func (s listed) fitsRow() bool {
	return !strings.Contains(title(s.Request), "|") && !slices.ContainsFunc(s.values, func(c column) bool { _, ok := c.cell(); return !ok })
}

// drawTable draws as rows the steps that fit one, if they are enough, and returns the rest.
func (p plan) drawTable(about string, all []listed) (tables []entry, rest []listed) {
	var steps []listed
	var columns []column
	for _, s := range all {
		if !s.fitsRow() {
			rest = append(rest, s)
			continue
		}
		steps = append(steps, s)
		for _, c := range s.values {
			if !slices.ContainsFunc(columns, c.isBeside) {
				columns = append(columns, c)
			}
		}
	}
	head := append(p.numbers("item", "step"), "what")
	for _, c := range columns {
		head = append(head, c.Label)
	}
	var rows [][]string
	for _, s := range steps {
		rows = append(rows, p.row(s, columns))
	}
	if len(steps) < minAlike || spell.Width(append(rows, head)) > maxRowWidth {
		return nil, all
	}
	note := authorsOf(steps, columns)
	for piece := range slices.Chunk(rows, rowsAtOnce) {
		var e entry
		if note != "" {
			e = entry{line(italic(note))}
		}
		text := spell.AlignAll(slices.Concat([][]string{head}, piece))
		tables = append(tables, append(e, passage{kind: preformatted, runs: []run{plain(text)}, caption: strings.TrimSpace(about + " " + note)}))
	}
	return tables, rest
}

func (c column) isBeside(other column) bool { return c.key == other.key }

// numbers returns those of the two that it takes to name a step of p.
func (p plan) numbers(item, step string) []string {
	switch {
	case p.hasSingleSteps():
		return []string{item}
	case len(p) == 1:
		return []string{step}
	}
	return []string{item, step}
}

// row leaves a cell empty where the step has no such value.
func (p plan) row(s listed, columns []column) []string {
	row := append(p.numbers(fmt.Sprint(s.Step.Item), fmt.Sprint(s.Step.Number)), title(s.Request))
	for _, c := range columns {
		var text string
		if i := slices.IndexFunc(s.values, c.isBeside); i >= 0 {
			text, _ = s.values[i].cell()
		}
		row = append(row, text)
	}
	return row
}

// authorsOf says who wrote what stands between quotes in each column.
func authorsOf(steps []listed, columns []column) string {
	var notes []string
	for _, c := range columns {
		var caveats []string
		for _, s := range steps {
			if i := slices.IndexFunc(s.values, c.isBeside); i >= 0 {
				for _, span := range s.values[i].Spans {
					if caveat := span.Caveat(); caveat != "" && !slices.Contains(caveats, caveat) {
						caveats = append(caveats, caveat)
					}
				}
			}
		}
		if len(caveats) > 0 {
			notes = append(notes, c.Label+" ("+strings.Join(caveats, ", or ")+")")
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return "In quotes: " + strings.Join(notes, ", ")
}
