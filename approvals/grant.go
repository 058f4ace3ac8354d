package approvals

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/store"
)

const (
	// maxResource is the longest resource, in bytes, for which a grant is offered.
	maxResource = 200
	// grantWatch is how often a live grant's givers are looked up. Each use looks too.
	grantWatch = 30 * time.Second

	usedUp = "It has been used up."
)

// A Grant lets later requests run without a card, on the approvals of the request that
// offered it, whose ID it shares. It covers those of the same thread, action, policy
// version and Resource that match the same rule, whatever their other arguments.
type Grant struct {
	Resource Span
	For      time.Duration
	Times    int
	// Until is zero unless it was given.
	Until time.Time
	Used  int
	// Ended says why it is over.
	Ended string
}

// Live reports whether the grant was given and had not ended when it was last looked at.
func (g *Grant) Live() bool { return g != nil && !g.Until.IsZero() && g.Ended == "" }

type grant struct {
	Resource string    `json:"resource"`
	Millis   int64     `json:"milliseconds"`
	Times    int       `json:"times"`
	Until    time.Time `json:"until,omitzero"`
	Used     int       `json:"used,omitzero"`
	Ended    string    `json:"ended,omitempty"`
}

func (g *grant) view() *Grant {
	if g == nil {
		return nil
	}
	resource := spanOf(card.ArgumentSpan(policy.Word, g.Resource)) // the agent may have chosen it
	return &Grant{resource, time.Duration(g.Millis) * time.Millisecond, g.Times, g.Until, g.Used, g.Ended}
}

func (v verdict) offer() *grant {
	if v.Grant == nil || len(v.Resource) > maxResource {
		return nil
	}
	return &grant{Resource: v.Resource, Millis: v.Grant.For.Milliseconds(), Times: v.Grant.Times}
}

func (r record) grantVotes() []Vote {
	return slices.DeleteFunc(slices.Clone(r.Votes), func(v Vote) bool { return !v.Grants })
}

func (r record) auditGrant(tx *store.Tx, event string, by Vote) {
	entry := r.entry(event)
	entry.Grant, entry.Scope, entry.Reason, entry.Person, entry.Account = r.ID, r.Grant, r.Grant.Ended, by.Person, by.Account
	audit(tx, entry)
}

// give starts the grant of a request that has just been approved, if those who also gave
// it would have been enough on their own.
func (r *record) give(tx *store.Tx, policy *Policy) {
	if r.Grant == nil || !r.carried(tx, policy.Directory, r.Needs, r.grantVotes()) {
		return
	}
	r.Grant.Until = tx.Now().Add(r.Grant.view().For)
	r.auditGrant(tx, "grant_given", Vote{})
	r.watchGrant(tx)
}

// lapse returns why r's live grant can serve no more, or "".
func (r record) lapse(tx *store.Tx, policy *Policy) string {
	switch {
	case !tx.Now().Before(r.Grant.Until):
		return "Its time is up."
	case policy.current(r) == nil:
		return "The action's definition has changed."
	case !r.carried(tx, policy.Directory, r.Needs, r.grantVotes()):
		return "Someone who gave it may no longer approve."
	}
	return ""
}

// cover looks for a grant that serves r, and gives r its votes. They are counted as any
// are, so a giver who is now a requester does not count.
func (r *record) cover(tx *store.Tx, policy *Policy, v verdict) bool {
	if v.Grant == nil {
		return false
	}
	for _, giver := range listed(tx, grantsIn(r.Thread), "", 0) {
		if giver.PolicyVersion != r.PolicyVersion || !giver.covers(v) || giver.lapse(tx, policy) != "" {
			continue
		}
		if needs := giver.Escalation.applyTo(r.Needs); r.carried(tx, policy.Directory, needs, giver.grantVotes()) {
			r.Under, r.Votes, r.Needs, r.Escalation = giver.ID, giver.grantVotes(), needs, giver.Escalation
			return true
		}
	}
	return false
}

func (r record) covers(v verdict) bool { return r.Rule == v.Place && r.Grant.Resource == v.Resource }

// stillCovered is the grant's part of the second check.
func (r record) stillCovered(tx *store.Tx, v verdict) bool {
	giver, _ := requests.Get(tx, r.Under)
	g := giver.Grant
	return g != nil && giver.covers(v) && (g.Ended == "" || g.Ended == usedUp) && tx.Now().Before(g.Until)
}

func (s *Service) useGrant(tx *store.Tx, id string) {
	giver, _ := requests.Get(tx, id)
	if giver.Grant.Used++; giver.Grant.Used >= giver.Grant.Times {
		s.endGrant(tx, giver, usedUp, Vote{})
	} else {
		s.publish(tx, giver, OnGrant)
	}
}

func (s *Service) endGrant(tx *store.Tx, giver record, why string, by Vote) {
	giver.Grant.Ended = why
	giver.auditGrant(tx, "grant_ended", by)
	s.publish(tx, giver, OnGrant)
}

// endGrantsLike keeps the agent from doing under a grant what has just been denied.
func (s *Service) endGrantsLike(tx *store.Tx, policy *Policy, denied record) {
	for _, giver := range listed(tx, grantsIn(denied.Thread), "", 0) {
		if giver.Action == denied.Action && !giver.apartFrom(policy, denied) {
			s.endGrant(tx, giver, "A request for the same resource was denied.", *denied.Closing)
		}
	}
}

// apartFrom reports whether other is certainly not about the resource of r's grant. It goes
// by r's rule, since other may have offered no grant, or one that names resources differently.
func (r record) apartFrom(policy *Policy, other record) bool {
	action := policy.current(r)
	in, err := other.inputs()
	if action == nil || err != nil {
		return false
	}
	resource, err := action.compiled.Resource(r.Rule, in.values)
	return err == nil && resource != r.Grant.Resource
}
