package render

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/moreslices"
	"github.com/countersign-dev/countersign/internal/spell"
)

// circumstances say where a request came from, when it runs and what followed from it. Unlike
// its explanation, they can change after it has settled.
func circumstances(r approvals.Request) details {
	return slices.Concat(origin(r), timing(r), followUp(r))
}

// tail is enough to look a request up by, and leaves a card with only one whole ID.
func tail(id string) Span { return spelled(data("…" + id[max(0, len(id)-approvals.MinTail):])) }

func origin(r approvals.Request) (all details) {
	if s := r.Step; s != nil {
		l := newLine("Part of the plan", tail(s.Plan), serverText(fmt.Sprintf(", as step %d, in item %d.", s.Number, s.Item)))
		if s.Atomic {
			l.Spans = append(l.Spans, serverText(" That item is all or nothing, so its other steps have the same outcome."))
		}
		all = append(all, detail{"its plan", l})
	}
	if p := r.Prompt; p != nil {
		purpose := ", who accepted the change suggested for request "
		if p.Choice == approvals.Undo {
			purpose = ", to undo request "
		}
		all = append(all, detail{"who proposed it", newLine("Proposed by", serverText(joinWithin([]string{p.Person}, "", namesSize)+purpose), tail(p.Request))})
	}
	return all
}

// A wait is what keeps a request, or an item of a plan, from running as soon as it is approved.
type wait struct {
	until     int64 // in Unix seconds, or 0
	scheduled bool
}

func waitOf(steps ...approvals.Request) (w wait) {
	for _, s := range steps {
		if !s.RunsAt.IsZero() && !s.State.Settled() {
			w = wait{max(w.until, s.RunsAt.Unix()), w.scheduled || s.Scheduled}
		}
	}
	return w
}

func (w wait) detail(subject string) detail {
	if w.scheduled {
		return detail{"when it runs", newLine("Waits until", timeSpan(time.Unix(w.until, 0)), serverText(subject+". It can be stopped until then."))}
	}
	return detail{"when it runs", newLine("If approved, waits until", timeSpan(time.Unix(w.until, 0)), serverText(subject+"."))}
}

func timing(r approvals.Request) (all details) {
	p := plan(r.Items)
	if len(p) == 0 {
		p = plan{{r}}
	}
	open := p.where(func(s approvals.Request) bool { return !s.State.Settled() })
	subject := func(steps []approvals.Request) string {
		if len(steps) == len(open) {
			return ""
		}
		return ", for " + p.name(steps)
	}
	waitFor := func(s approvals.Request) wait {
		if len(r.Items) == 0 {
			return waitOf(s)
		}
		return waitOf(p[s.Step.Item-1]...)
	}
	for _, steps := range moreslices.GroupBy(open, waitFor) {
		if w := waitFor(steps[0]); w.until != 0 {
			all = append(all, w.detail(subject(steps)))
		}
	}
	bound := p.where(func(s approvals.Request) bool { return s.Window != nil && isStoppable(s) })
	for _, steps := range moreslices.GroupBy(bound, func(s approvals.Request) approvals.Window { return *s.Window }) {
		all = append(all, detail{"its window", windowLine("Window"+subject(steps), *steps[0].Window)})
	}
	return all
}

func windowLine(label string, w approvals.Window) Line {
	zone := "UTC"
	if w.Zone != "" {
		zone = spell.Line(w.Zone)
	}
	return newLine(label, serverText(formatDuration(w.For)+" from cron "), spelled(data(w.Cron)), serverText(" in "+zone+". It expires if it misses that."))
}

func followUp(r approvals.Request) (all details) {
	add := func(label string, spans ...Span) {
		all = append(all, detail{"what followed", newLine(label, spans...)})
	}
	p := plan(r.Items)
	some := func(steps []approvals.Request) string { // is empty if they are all that was applied
		if len(steps) == len(p.where(isApplied)) {
			return ""
		}
		return ", for " + p.name(steps)
	}
	undone := p.where(func(s approvals.Request) bool { return s.Undone })
	undoing := p.where(func(s approvals.Request) bool { return s.FollowUp != "" && !s.Undone })
	switch {
	case r.FollowUp == "" && len(undone) > 0:
		add("Undone", serverText(p.name(undone)))
	case r.FollowUp == "":
	case r.Suggestion != nil:
		add("Accepted", serverText("proposed as request "), tail(r.FollowUp))
	case len(undone) > 0 && len(undoing) > 0:
		add("Undone", serverText(p.name(undone)))
		add("Undo", serverText("proposed as request "), tail(r.FollowUp), serverText(some(undoing)))
	case len(undone) > 0 && !isUndone(r):
		add("Undone", serverText(p.name(undone)+", most recently by request "), tail(r.FollowUp))
	case isUndone(r):
		add("Undone", serverText("by request "), tail(r.FollowUp))
	case len(p) == 0 || len(undoing) > 0:
		add("Undo", serverText("proposed as request "), tail(r.FollowUp), serverText(some(undoing)))
	}
	switch r.Offer {
	case approvals.Accept:
		add("A requester can accept until", timeSpan(r.OfferUntil))
	case approvals.Undo:
		add("Undo is possible until", timeSpan(r.OfferUntil), serverText(some(p.where(func(s approvals.Request) bool { return s.Offer == approvals.Undo }))))
	}
	return all
}

// isUndone reports whether all that r applied has been undone. Some steps of a plan may have no undo.
func isUndone(r approvals.Request) bool {
	if !isPlan(r) {
		return r.Undone
	}
	applied := plan(r.Items).where(isApplied)
	return len(applied) > 0 && !slices.ContainsFunc(applied, func(s approvals.Request) bool { return !s.Undone })
}
