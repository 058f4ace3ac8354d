package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/spell"
)

// partSize is about how much text one part of a long message holds.
const partSize = 3000

// A pager fills parts in order and never looks ahead, so that more text at the end
// leaves the parts before it as they were.
type pager struct {
	parts []entry
	room  int
	size  int // of a part, if not partSize
	// perPassage is what each passage counts for besides its text. It is an element too, and a
	// large part could otherwise hold too many short ones.
	perPassage int
}

func (g *pager) sizeOf(e entry) int { return e.size() + len(e)*g.perPassage }

// add places e, in one part if it can, and returns the numbers of the first and
// last parts that hold it.
func (g *pager) add(e entry) (first, last int) {
	// A part that has barely begun is filled rather than left as a stub.
	if len(g.parts) == 0 || g.sizeOf(e) > g.room && g.room < cmp.Or(g.size, partSize)*4/5 {
		g.nextPart()
	}
	first = len(g.parts)
	for _, p := range e {
		g.place(p)
	}
	return first, len(g.parts)
}

func (g *pager) nextPart() {
	g.parts, g.room = append(g.parts, nil), cmp.Or(g.size, partSize)
}

func (g *pager) put(p passage) {
	g.parts[len(g.parts)-1] = append(g.parts[len(g.parts)-1], p)
	g.room -= g.sizeOf(entry{p})
}

func (g *pager) place(p passage) {
	rest := slices.Clone(p.runs)
	for {
		p.runs, rest = take(rest, g.room)
		if len(p.runs) > 0 {
			g.put(p)
		}
		if len(rest) == 0 {
			return
		}
		g.nextPart()
		if p.caption != "" {
			g.put(line(italic(p.caption + ", " + continuationNote(p) + ":")))
		}
		if p.kind == list && len(p.runs) > 0 {
			p = passage{kind: quotation} // a second marker would make it another item
		}
	}
}

// continuationNote names the blank that ends a piece, because it cannot be seen there and
// "/tmp/a /" is not "/tmp/a/".
func continuationNote(before passage) string {
	if len(before.runs) == 0 {
		return "continued"
	}
	switch text := before.runs[len(before.runs)-1].Text; {
	case strings.HasSuffix(text, "\n"):
		return "continued on a new line"
	case strings.HasSuffix(text, " "):
		return "continued after a space"
	}
	return "continued without a break"
}

// take divides runs, in place, into those that fit in room and the rest.
func take(runs []run, room int) (head, rest []run) {
	for i, r := range runs {
		fits, over := spell.Cut(r.Text, room)
		if over == "" && r.size() <= room {
			room -= r.size()
			continue
		}
		if r.Type != "text" || room < minRunSize {
			return runs[:i], runs[i:]
		}
		head = append(slices.Clone(runs[:i]), styled(fits, r.Style))
		runs[i].Text = over
		return head, runs[i:]
	}
	return runs, nil
}
