package approvals

import (
	"reflect"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/replay"
)

// replayReading follows what an edit of labels or of returns would mean for each thread.
type replayReading struct {
	current, next *Policy
	// edited is set if any action has another label, and retrusted names those with other returns.
	edited    bool
	retrusted []string
	threads   map[string]threadReading // only those that either affects
}

type threadReading struct {
	// from and to are the labels that its proposals so far give it, under each policy.
	from, to []string
	// retrusted is an action whose result it may have read, and which has other returns.
	retrusted string
}

func newReplayReading(current, next *Policy) replayReading {
	rr := replayReading{current: current, next: next, threads: map[string]threadReading{}}
	for _, a := range current.Actions {
		rr.edited = rr.edited || !slices.Equal(current.labelOf(a.Name()), next.labelOf(a.Name()))
		if b := next.action(a.Name()); b != nil && !reflect.DeepEqual(a.def.Returns, b.def.Returns) {
			rr.retrusted = append(rr.retrusted, a.Name())
		}
	}
	return rr
}

// labelOf returns one label or none.
func (p *Policy) labelOf(action string) []string {
	if a := p.action(action); a != nil && a.def.Label != "" {
		return []string{a.def.Label}
	}
	return nil
}

// after returns the thread of past with that proposal made.
func (rr replayReading) after(past *pastProposal) threadReading {
	thread := rr.threads[past.Thread]
	for _, part := range past.parts() {
		if rr.edited {
			thread.from, thread.to = union(thread.from, rr.current.labelOf(part.Action)), union(thread.to, rr.next.labelOf(part.Action))
		}
		if slices.Contains(rr.retrusted, part.Action) && past.Verdict.accepts() {
			thread.retrusted = part.Action
		}
	}
	return thread
}

// labels returns those that a proposal would have had under p.
func (rr replayReading) labels(p *Policy, past *pastProposal) []string {
	labels := past.Labels
	if p == rr.next && rr.edited {
		thread := rr.after(past)
		labels = withChange(labels, thread.from, thread.to)
	}
	for _, part := range past.parts() {
		labels = union(labels, p.labelOf(part.Action))
	}
	return labels
}

// note takes in a proposal. One that reads no fact gives its thread no label.
func (rr replayReading) note(past *pastProposal, t *retrial) {
	if past.Facts == nil && past.steps == nil {
		return
	}
	thread := rr.after(past)
	if t.result == VerdictInvalid {
		thread.to = rr.threads[past.Thread].to
	}
	if thread.from != nil || thread.to != nil || thread.retrusted != "" {
		rr.threads[past.Thread] = thread
	}
}

// originsUnknown reports a verdict that may rest on origins which the edit would have changed.
// The log has no results, so they cannot be traced again.
func (rr replayReading) originsUnknown(past *pastProposal, t *retrial) gap {
	action, tried := rr.threads[past.Thread].retrusted, t.action.def.Rules
	if t.rule.Place > 0 {
		tried = tried[:t.rule.Place]
	}
	if action == "" || !slices.ContainsFunc(tried, func(r Rule) bool { return strings.Contains(r.When, "origin") || strings.Contains(r.When, "untrusted") }) {
		return gap{}
	}
	return gap{replay.TrustChanged, action}
}
