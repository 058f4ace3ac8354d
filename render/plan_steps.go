package render

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// minAlike is how many steps of one action it takes to show them together.
const minAlike = 3

// A listed is a step with the values that are still to be shown for it.
type listed struct {
	approvals.Request
	values []column
}

// A column is a value, and what tells it from the step's others.
type column struct {
	key string
	Line
}

func listedOf(s approvals.Request) listed {
	l, seen := listed{Request: s}, map[string]int{}
	for i, fields := range [][]approvals.Field{s.Card.Fields, notShown(s.Card.Arguments), s.Card.Facts} {
		for _, f := range fields {
			key := fmt.Sprint(i, " ", f.Label)
			seen[key]++
			l.values = append(l.values, column{fmt.Sprint(seen[key], " ", key), lineOf(f)})
		}
	}
	return l
}

// heading numbers a step.
func (p plan) heading(s approvals.Request) string {
	switch {
	case p.hasSingleSteps():
		return fmt.Sprint("Item ", s.Step.Item)
	case len(p) == 1:
		return fmt.Sprint("Step ", s.Step.Number)
	}
	return fmt.Sprintf("Item %d, step %d", s.Step.Item, s.Step.Number)
}

// order says how the steps of an item depend on each other.
func (p plan) order() entry {
	if p.hasSingleSteps() {
		return nil
	}
	subject := "An item's steps"
	if len(p) == 1 {
		subject = "The steps"
	}
	text := subject + " run in order, and stop at the first that is not applied."
	switch atomic := p.where(func(s approvals.Request) bool { return s.Step.Atomic }); {
	case len(atomic) == len(p.steps()):
		text = subject + " run in order, all or nothing."
	case len(atomic) > 0:
		text += " All or nothing: " + p.name(atomic) + "."
	}
	return entry{line(italic(text))}
}

// drawInOrder draws every step whole, one after the other.
func (p plan) drawInOrder() (e entry) {
	for _, s := range p.steps() {
		e = append(e, p.drawStep(listedOf(s))...)
	}
	return append(e, p.order()...)
}

// drawByAction draws every step whole, with those of one action together if they are many.
func (p plan) drawByAction() (entries []entry) {
	if order := p.order(); order != nil {
		entries = append(entries, order)
	}
	steps := p.steps()
	for i, s := range steps {
		sameAction := func(other approvals.Request) bool { return other.Action == s.Action }
		if alike := p.where(sameAction); len(alike) < minAlike {
			entries = append(entries, p.drawStep(listedOf(s)))
		} else if slices.IndexFunc(steps, sameAction) == i {
			entries = append(entries, p.drawAlike(alike)...)
		}
	}
	return entries
}

// drawAlike shows what they all share once, then a table, and then the steps that no row can hold.
func (p plan) drawAlike(steps []approvals.Request) []entry {
	var all []listed
	for _, s := range steps {
		all = append(all, listedOf(s))
	}
	about := fmt.Sprintf("%d × %s", len(steps), excerpt(spell.Line(steps[0].Action)))
	opening := heading(about)
	if shared := takeShared(all); len(shared) > 0 {
		opening = append(opening, runIn(line(italic("The same in each: ")), about, shared)...)
	}
	entries, rest := p.drawTable(about, all)
	for _, s := range rest {
		entries = append(entries, p.drawStep(s))
	}
	if together := slices.Concat(opening, entries[0]); together.size() < partSize {
		return append([]entry{together}, entries[1:]...)
	}
	return append([]entry{opening}, entries...)
}

// takeShared removes from each step, and returns, the values that all of them have.
func takeShared(all []listed) (shared []column) {
	for _, c := range slices.Clone(all[0].values) {
		same := func(other column) bool { return other.key == c.key && reflect.DeepEqual(other, c) }
		if !slices.ContainsFunc(all, func(s listed) bool { return !slices.ContainsFunc(s.values, same) }) {
			shared = append(shared, c)
			for i := range all {
				all[i].values = slices.DeleteFunc(all[i].values, same)
			}
		}
	}
	return shared
}

func (p plan) drawStep(s listed) entry {
	name := p.heading(s.Request)
	opening := line(bold(name + ": " + title(s.Request)))
	opening.caption = name
	return append(entry{opening}, runIn(line(), name, s.values)...)
}

// runIn draws values side by side after opening, but for those that need a box. Their labels are
// not bold, so that a step's title stands out. owner says whose they are if they run on into another part.
func runIn(opening passage, owner string, values []column) (e entry) {
	opening.caption = owner
	e, separator := entry{opening}, ""
	for _, c := range values {
		drawn := c.draw()
		for i := range drawn {
			drawn[i].caption = owner + ", " + drawn[i].caption
		}
		drawn[0].runs = append([]run{plain(c.Label + ": ")}, drawn[0].runs[2:]...)
		// A long line stays apart, so that it keeps its caption.
		if last := &e[len(e)-1]; last.kind == section && (entry{*last, drawn[0]}).size() < partSize/3 {
			drawn[0].runs[0].Text = separator + drawn[0].runs[0].Text
			last.runs, drawn = append(last.runs, drawn[0].runs...), drawn[1:]
		}
		e, separator = append(e, drawn...), " · "
	}
	return slices.DeleteFunc(e, func(p passage) bool { return len(p.runs) == 0 })
}

// phoneLines estimates how tall e is on a phone.
func (e entry) phoneLines() (n int) {
	const width = 42
	for text := range strings.Lines(e.text()) {
		n += 1 + length(text)/width
	}
	for _, p := range e {
		if p.kind == preformatted {
			n++
		}
	}
	return n
}
