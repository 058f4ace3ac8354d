package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	headerSize  = 150  // Slack's limit
	valuesSize  = 3800 // of a card, labels included
	pointerSize = 70   // the most that pointer returns
)

const untitled = "Request"

// A layout divides a request's frozen wording between its card and the parts ahead
// of it. It depends on nothing else, so that every redraw points to the same parts.
// Changing the arithmetic here misleads the cards that are already posted.
type layout struct {
	header string
	values entry
	// smallFacts are not among the values, but in the small print.
	smallFacts []Line
	ahead      []entry
	// links are those of a plan's steps: on the card, or else in the parts ahead, from 0.
	links      []approvals.Link
	linksAhead map[int][]approvals.Link
}

// A group is the fields under one heading.
type group struct {
	name   string // of them all
	role   string // of one of them
	values []*value
	moved  bool
}

type value struct {
	label string
	line  Line
	drawn entry
	// size is of the value in full, and least of it or a pointer, whichever is less.
	size, least int
	moved       bool
}

func layOut(r approvals.Request) layout {
	if isPlan(r) {
		return layOutPlan(r)
	}
	card := r.Card
	l := layout{header: cmp.Or(spell.Line(card.Title), untitled)}
	var title []approvals.Field
	if length(l.header) > headerSize {
		l.header = untitled
		title = []approvals.Field{{Label: "Title", Spans: []approvals.Span{{Text: card.Title, Author: approvals.FromOperator}}}}
	}
	groups := []*group{
		{name: "Summary", role: "From the summary", values: values(slices.Concat(title, card.Fields))},
		{name: "Arguments", role: "Argument", values: values(notShown(card.Arguments))},
		{name: "Facts", role: "Fact", values: values(card.Facts)},
	}
	makeRoom(groups)
	l.smallFacts = groups[len(groups)-1].takeSmall()
	var ahead pager
	for _, g := range groups {
		if len(g.values) > 0 {
			l.values = append(l.values, g.draw(&ahead)...)
		}
	}
	l.ahead = ahead.parts
	return l
}

func values(fields []approvals.Field) []*value {
	var all []*value
	for _, f := range fields {
		l := lineOf(f)
		v := &value{label: f.Label, line: l, drawn: l.draw()}
		v.size = v.drawn.size()
		v.least = min(v.size, fieldLabel(f.Label).size()+pointerSize)
		all = append(all, v)
	}
	return all
}

// makeRoom marks what has to go ahead: first any group so numerous that even
// pointers to its values would not fit, then the largest values.
func makeRoom(groups []*group) {
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return b.minSize() - a.minSize() })
	least := 0
	for _, g := range groups {
		least += g.minSize()
	}
	var staying []*value
	for _, g := range groups {
		if g.moved = least > valuesSize; g.moved {
			least -= g.minSize()
		} else {
			staying = append(staying, g.values...)
		}
	}

	slices.SortStableFunc(staying, func(a, b *value) int { return (b.size - b.least) - (a.size - a.least) })
	size := 0
	for _, v := range staying {
		size += v.size
	}
	for _, v := range staying {
		if v.moved = size > valuesSize; v.moved {
			size -= v.size - v.least
		}
	}
}

func (g *group) minSize() (n int) {
	for _, v := range g.values {
		n += v.least
	}
	return n
}

// takeSmall removes from g, and returns, the values that the small print can hold.
func (g *group) takeSmall() (small []Line) {
	room := smallFactsSize
	g.values = slices.DeleteFunc(g.values, func(v *value) bool {
		if g.moved || v.moved || !isSmall(v.line) {
			return false
		}
		if room -= length(v.drawn.text()); room >= 0 {
			small = append(small, v.line)
		}
		return room >= 0
	})
	return small
}

// draw returns what the card shows of g, and adds the rest to ahead.
func (g *group) draw(ahead *pager) (shown entry) {
	if g.moved {
		first, last := ahead.add(slices.Concat(heading(g.name), g.values[0].drawn))
		for _, v := range g.values[1:] {
			_, last = ahead.add(v.drawn)
		}
		return entry{line(fieldLabel(fmt.Sprintf("%s (%d)", g.name, len(g.values))), pointer(first, last))}
	}
	for _, v := range g.values {
		if v.moved {
			shown = append(shown, line(fieldLabel(v.label), pointer(ahead.add(slices.Concat(heading(g.role), v.drawn)))))
		} else {
			shown = append(shown, v.drawn...)
		}
	}
	return shown
}

func pointer(first, last int) run {
	if first == last {
		return italic(fmt.Sprintf(" too long for the card; read it whole in part %d above", first))
	}
	return italic(fmt.Sprintf(" too long for the card; read it whole in parts %d to %d above", first, last))
}
