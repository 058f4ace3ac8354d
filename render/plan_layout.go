package render

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	// A plan's steps are on its card if that leaves the summary and the buttons on a phone's screen.
	shortPlanLines = 11
	shortPlanLinks = 3

	// planPartSize is larger than partSize, since each post of a long plan pushes the rest further up.
	planPartSize = 7500
	totalsSize   = 1500
	// The first warning is always whole. The others are, within so many lines of a phone, on the card and ahead of it.
	warningLines      = 6
	warningLinesAhead = 20

	linksInRow = 25 // Slack's limit
	// linkSize is the least that a link counts for, so that a part's size also bounds its rows of buttons.
	linkSize = 100
)

// layOutPlan depends on the steps' frozen wording alone for what goes ahead. So the parts stay
// right, whatever is left out and however the summary changes.
func layOutPlan(r approvals.Request) layout {
	p, l := plan(r.Items), layout{header: excerptWithin(title(r), headerSize-1)}
	room := totalsSize
	var totals details
	for _, f := range r.Card.Fields {
		totals = append(totals, detail{f.Label, lineOf(f)})
	}
	shown, left := totals.fit(&room)
	l.values = append(shown, omitted("Too long to repeat here", left)...)
	if len(p) == 0 {
		return l
	}
	links := p.links()
	if r.Steps <= shortPlanLines && len(links) <= shortPlanLinks {
		if steps := p.drawInOrder(); steps.phoneLines() <= shortPlanLines {
			l.values, l.links = append(l.values, steps...), links
			return l
		}
	}
	g := pagerFor(r)
	g.addSteps(p)
	where := "part 1"
	if len(g.parts) > 1 {
		where = fmt.Sprint("parts 1 to ", len(g.parts))
	}
	l.linksAhead = g.addLinks(links)
	l.ahead, l.values = g.parts, append(l.values, line(italic(fmt.Sprintf("Read all %d steps in %s above.", r.Steps, where))))
	return l
}

func pagerFor(r approvals.Request) *pager {
	if isPlan(r) {
		return &pager{size: planPartSize, perPassage: minRunSize / 2}
	}
	return &pager{}
}

func (g *pager) addSteps(p plan) {
	for _, e := range p.drawByAction() {
		g.add(e)
	}
}

// links has each address once, under the first step that leads there.
func (p plan) links() (links []approvals.Link) {
	for _, s := range p.steps() {
		for _, link := range linksOf(s) {
			if !slices.ContainsFunc(links, func(l approvals.Link) bool { return l.URL == link.URL }) {
				links = append(links, approvals.Link{Label: excerptWithin(p.heading(s)+": "+link.Label, buttonLabelSize-len("… ↗")), URL: link.URL})
			}
		}
	}
	return links
}

// addLinks makes room for links after all that has been added, and returns them by part, from 0.
func (g *pager) addLinks(links []approvals.Link) map[int][]approvals.Link {
	byPart := map[int][]approvals.Link{}
	for _, link := range links {
		size := max(linkSize, length(link.Label)+len(link.URL))
		if size > g.room {
			g.nextPart()
		}
		last := len(g.parts) - 1
		byPart[last], g.room = append(byPart[last], link), g.room-size
	}
	return byPart
}

func linkRows(links []approvals.Link) (rows []block) {
	for row := range slices.Chunk(links, linksInRow) {
		rows = append(rows, linkRow(row)...)
	}
	return rows
}

// drawWarnings gives only the items of a plan's warnings that do not fit in so many lines, so that
// many cannot push the first off the screen. Those of any other request are always whole.
func drawWarnings(r approvals.Request, warnings []Line, lines int) (e entry) {
	for i, l := range warnings {
		drawn := l.draw()
		if isPlan(r) && i > 0 && slices.Concat(e, drawn).phoneLines() > lines {
			drawn = newLine(l.Label, l.Spans[:min(1, len(l.Spans))]...).draw()
		}
		e = append(e, drawn...)
	}
	return e
}

// excerptWithin shortens spelled text to size, and then marks that it did.
func excerptWithin(text string, size int) string {
	if head, rest := spell.Cut(text, size); rest != "" {
		return head + "…"
	}
	return text
}
