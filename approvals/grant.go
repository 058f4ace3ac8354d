package approvals

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// maxResource is the longest resource, in bytes, for which a grant is offered.
const maxResource = 200

// A Grant lets later requests run without a card, on the approvals of the request that
// offered it, whose ID it shares. It covers those of the same thread, action and
// Resource that match the same rule, whatever their other arguments.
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

// Scope is a token for what the grant allows, or "" if there is none. See [Decision.GrantScope].
func (g *Grant) Scope() string {
	if g == nil {
		return ""
	}
	return fmt.Sprintf("%d.%d.%x", g.Times, g.For.Milliseconds(), sha256.Sum256([]byte(g.Resource.Text)))
}

type grant struct {
	Resource string    `json:"resource"`
	Money    string    `json:"money,omitempty"` // Resource with its currency, if it is an amount
	Millis   int64     `json:"milliseconds"`
	Times    int       `json:"times"`
	Until    time.Time `json:"until,omitzero"`
	Used     int       `json:"used,omitzero"`
	// End is why it is over, and Ended says that in words.
	End   grantEnd `json:"end,omitempty"`
	Ended string   `json:"ended,omitempty"`
	// It was given under this version and rule. Its request may be judged again later.
	PolicyVersion string `json:"policy_version,omitempty"`
	Rule          int    `json:"rule,omitzero"`
}

func (g *grant) given() bool { return g != nil && !g.Until.IsZero() }
func (g *grant) live() bool  { return g.given() && g.end() == "" }

func (g *grant) view() *Grant {
	if g == nil {
		return nil
	}
	resource := spanOf(card.ArgumentSpan(policy.Word, g.Resource)) // the agent may have chosen it
	resource.Money = g.Money
	return &Grant{resource, time.Duration(g.Millis) * time.Millisecond, g.Times, g.Until, g.Used, g.Ended}
}

func (v verdict) offer() *grant {
	if v.Grant == nil || len(v.Resource) > maxResource {
		return nil
	}
	return &grant{Resource: v.Resource, Money: v.resourceMoney, Millis: v.Grant.For.Milliseconds(), Times: v.Grant.Times}
}

// setGrantOffer leaves a grant that was given as it is. Whoever agreed to an earlier offer
// has not agreed to this one.
func (r *record) setGrantOffer(offer *grant) {
	if r.Grant.given() || jsonvalue.Same(r.Grant, offer) {
		return
	}
	r.Grant, r.Votes = offer, mapSlice(r.Votes, func(v Vote) Vote { v.Grants = false; return v })
}

func (r record) grantVotes() []Vote { return filter(r.Votes, func(v Vote) bool { return v.Grants }) }

func (r record) grantHasQuorum(tx *store.Tx, dir *identity.Directory) bool {
	_, enough := r.countVotes(tx, dir, r.grantVotes())
	return enough
}

func (r record) auditGrant(tx *store.Tx, name event.Name, by Vote) {
	entry := r.entry(name)
	entry.Grant, entry.Scope, entry.Reason, entry.Person, entry.Account = r.ID, r.Grant, r.Grant.Ended, by.Person, by.Account
	audit(tx, entry)
}

// giveGrant starts the grant of a request that has just been approved, if those who also
// gave it would have been enough on their own.
func (r *record) giveGrant(tx *store.Tx, policy *Policy) {
	if r.Grant == nil || r.Grant.given() || !r.grantHasQuorum(tx, policy.Directory) {
		return
	}
	r.Grant.Until, r.Grant.PolicyVersion, r.Grant.Rule = tx.Now().Add(r.Grant.view().For), r.PolicyVersion, r.Rule
	r.auditGrant(tx, event.GrantGiven, Vote{})
	r.watchGrant(tx)
}

// findGrant looks for a grant that covers r, and gives r its votes. They are counted as any
// are, so an approver who is now a requester does not count.
func (r *record) findGrant(tx *store.Tx, policy *Policy, v verdict) bool {
	if v.Grant == nil {
		return false
	}
	for _, source := range listed(tx, grantsIn(r.Thread), "", 0) {
		if source.Action != r.Action || !source.grantCovers(v) || source.grantLapse(tx, policy) != "" {
			continue
		}
		if source.ResultDelivery.Person != r.ResultDelivery.Person { // its givers were shown who gets the result
			continue
		}
		covered := *r
		covered.Under, covered.Escalation = source.ID, source.Escalation
		covered.setConditions(tx, policy.Directory, v)
		if votes, enough := covered.countVotes(tx, policy.Directory, source.grantVotes()); enough {
			covered.Votes = votes
			*r = covered
			return true
		}
	}
	return false
}

func (r record) grantCovers(v verdict) bool {
	_, rule := r.grantBasis()
	return rule == v.Place && r.Grant.Resource == v.Resource
}

// stillCovered is the grant's part of the second check. The request that used a grant up is covered.
func (r record) stillCovered(tx *store.Tx, v verdict) bool {
	source, _ := requests.Get(tx, r.Under)
	g := source.Grant
	return g != nil && source.grantCovers(v) && (g.live() || g.end() == grantUsedUp) && tx.Now().Before(g.Until)
}

func (s *Service) useGrant(tx *store.Tx, id string) {
	source, _ := requests.Get(tx, id)
	if source.Grant.Used++; source.Grant.Used >= source.Grant.Times {
		s.endGrant(tx, &source, grantUsedUp, Vote{})
	} else {
		s.publish(tx, &source, OnGrant)
	}
}
