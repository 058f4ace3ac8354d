package proof

import (
	"slices"
	"time"
)

// The window in [wireRules], stated again. A game begins where its cycle does.
const windowEvery, windowOpens, windowCloses = 240 * time.Minute, 60 * time.Minute, 140 * time.Minute

func isPending(r *request) bool { return r.state == "pending" }

func (m *reference) approve(r *request) {
	r.state, r.approved = "approved", m.now
	r.timed, r.runAt, r.runBy = false, 0, 0
}

func (m *reference) release(r *request) {
	r.state = "due"
	m.audit("released", r.Ref)
}

// eachOpen changes every open request or step, and then does all that follows.
func (m *reference) eachOpen(change func(*request)) {
	for _, r := range those(m.requests, (*request).open) {
		for _, part := range those(r.parts(), (*request).open) {
			change(part)
		}
		m.advance(r)
	}
}

func (r *request) deadline() time.Duration {
	switch {
	case r.state == "pending":
		return r.expires
	case r.runBy > 0:
		return r.runBy
	}
	return max(r.expires, max(r.approved, r.runAt)+time.Hour)
}

func (m *reference) keepTime(r *request) {
	switch {
	case m.now >= r.deadline():
		m.settle(r, "expired", "")
	case r.state == "scheduled" && m.now >= r.runAt:
		m.release(r)
	}
}

// advance runs all of r that can run. A single request runs as an item of one step does.
func (m *reference) advance(r *request) {
	if !r.isPlan() {
		m.runItem([]*request{r})
		return
	}
	for _, item := range r.items {
		m.runItem(item)
	}
	m.follow(r)
}

func (m *reference) runItem(item []*request) {
	rest := those(item, func(r *request) bool { return r.state != "applied" })
	switch {
	case len(rest) == 0:
	case len(those(rest, (*request).open)) < len(rest):
		for _, r := range those(rest, (*request).open) {
			m.settle(r, "skipped", "")
		}
	case slices.ContainsFunc(rest, isPending):
		for _, r := range those(rest, (*request).ready) {
			r.state = "approved"
		}
	case rest[0].state == "scheduled", rest[0].state == "held":
	case m.setTimes(rest) > m.now:
		rest[0].state = "scheduled"
		m.audit("scheduled", rest[0].Ref)
	case m.lostItsProposers(rest[0]):
		m.settle(rest[0], "stale", "")
		m.runItem(item)
	case m.paused:
		rest[0].state = "held"
		m.audit("held", rest[0].Ref)
	default:
		if slices.ContainsFunc(item, func(r *request) bool { return r.action != pay }) {
			rest = rest[:1]
		}
		m.write(rest)
		m.runItem(item)
	}
}

// lostItsProposers reports whether a step that no person approved has waited until nobody could ask for it.
func (m *reference) lostItsProposers(r *request) bool {
	return r.quorum == 0 && r.notBefore > r.created && !slices.ContainsFunc(r.requesters, func(person string) bool { return m.standing(person, r.talk) })
}

// setTimes returns when steps that begin together may begin.
func (m *reference) setTimes(steps []*request) time.Duration {
	if !slices.ContainsFunc(steps, func(r *request) bool { return !r.timed }) {
		return steps[0].runAt
	}
	at := max(m.now, steps[0].notBefore)
	cycle := (at + windowEvery - windowCloses).Truncate(windowEvery) // of the next window to close
	if slices.ContainsFunc(steps, func(r *request) bool { return r.inWindow }) {
		at = max(at, cycle+windowOpens)
	}
	for _, r := range steps {
		if r.timed, r.runAt = true, at; r.inWindow {
			r.runBy = cycle + windowCloses
		}
	}
	return at
}

// write applies all of steps, or ends the first that fails its check and applies none.
func (m *reference) write(steps []*request) {
	for _, r := range steps {
		if version := m.versions[r.Payee]; version != r.version {
			m.settle(r, map[bool]string{true: "refused", false: "stale"}[frozen(version)], "")
			return
		}
	}
	for _, r := range steps {
		if r.applied = m.now; r.action != pay {
			m.audit("running", r.Ref)
		}
		m.settle(r, "applied", "")
	}
}
