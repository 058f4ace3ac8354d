package approvals

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// maxRemembered bounds the answers that a replay keeps about deciders.
const maxRemembered = 10_000

// replayPeople applies an edit's changes of people and roles to those of the past. The log does not
// say who held each role, so a change is what the two files make of today's accounts and groups.
type replayPeople struct {
	tx            *store.Tx
	current, next *Policy
	edited        bool
	// unread are the groups that only the next policy has, and that the server has never read.
	unread []string

	changes map[string]roleChange // by name
	tooFew  map[deciderQuestion]string
}

// A roleChange is one person under the current policy and under the next.
type roleChange struct{ from, to policy.Requester }

type deciderQuestion struct {
	policy *Policy
	terms  string
}

func newReplayPeople(tx *store.Tx, current, next *Policy) replayPeople {
	return replayPeople{
		tx: tx, current: current, next: next, edited: !reflect.DeepEqual(current.Directory, next.Directory),
		unread: filter(next.Directory.Groups(), func(id string) bool {
			return !slices.Contains(current.Directory.Groups(), id) && next.Directory.Unread(tx, []string{id})
		}),
		changes: map[string]roleChange{}, tooFew: map[deciderQuestion]string{},
	}
}

func (rp replayPeople) named(p *Policy, names ...string) []identity.Person {
	return mapSlice(names, func(name string) identity.Person {
		return identity.Person{Name: name, Accounts: p.Directory.Accounts(rp.tx, name)}
	})
}

// under returns recorded people with the roles that they would have had under p.
func (rp replayPeople) under(p *Policy, people []policy.Requester) []policy.Requester {
	if p == rp.current || !rp.edited {
		return people
	}
	return mapSlice(people, func(person policy.Requester) policy.Requester {
		c := rp.changeOf(person.Name)
		if person.Roles = slices.Sorted(slices.Values(withChange(person.Roles, c.from.Roles, c.to.Roles))); c.from.Service != c.to.Service {
			person.Service = c.to.Service
		}
		return person
	})
}

func (rp replayPeople) changeOf(name string) roleChange {
	c, known := rp.changes[name]
	if !known {
		today := func(p *Policy) policy.Requester { return withRoles(rp.tx, p.Directory, rp.named(p, name))[0] }
		c = roleChange{today(rp.current), today(rp.next)}
		rp.changes[name] = c
	}
	return c
}

// tooFewDeciders returns why nobody could approve a proposal under p, or "". What the record says
// holds, unless the edit changes who is needed or who there is.
func (rp replayPeople) tooFewDeciders(p *Policy, past *pastProposal, t *retrial) string {
	v := t.rule
	recorded, rule := past.Verdict == VerdictApprove || past.Limit == limitDeciders, past.version.rule(past.Rule)
	if !recorded || !sameApprovers(rule.Approve, v.Approve) || !slices.Equal(rule.Escalate.To, v.EscalateTo) || len(t.Read.Labels) != len(past.Labels) {
		return rp.tooFewToday(p, t)
	}
	if p != rp.current && rp.edited {
		if why := rp.tooFewToday(p, t); (why == "") != (rp.tooFewToday(rp.current, t) == "") {
			return why
		}
	}
	if past.Limit == limitDeciders {
		return "Too few people could approve this."
	}
	return ""
}

func (rp replayPeople) tooFewToday(p *Policy, t *retrial) string {
	requesters, v := names(t.Requesters), t.rule
	question := deciderQuestion{p, fmt.Sprintf("%q %q %q %q %s", requesters, t.Read.Labels, v.Named, v.EscalateTo, strings.Join(mapSlice(v.Approve, Need.String), "\n"))}
	why, known := rp.tooFew[question]
	if !known {
		r := record{frozen: frozen{Requesters: rp.named(p, requesters...), Read: t.Read}}
		r.setTerms(rp.tx, p.Directory, v)
		if why = r.tooFewDeciders(rp.tx, p, v); len(rp.tooFew) >= maxRemembered {
			clear(rp.tooFew)
		}
		rp.tooFew[question] = why
	}
	return why
}
