package approvals

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A situation is what rules can read besides the arguments and the facts.
type situation struct {
	requesters func() []requester // called only if a rule asks
	channel    string
	now        time.Time
	budgets    []Total
}

var requesterFields = []string{"name", "roles", "service"}

type requester struct {
	name    string
	roles   []string
	service bool
}

// situation has the roles and the time as they are now. The budgets are those of the
// proposal: the request has held its share since, so they cannot have moved against it.
func (r record) situation(tx *store.Tx, dir *identity.Directory) situation {
	return situation{channel: r.Channel, now: tx.Now(), budgets: r.Budgets, requesters: func() (all []requester) {
		for _, p := range r.Requesters {
			all = append(all, requester{p.Name, dir.Roles(tx, identity.Caller{Person: p}), dir.IsService(p.Name)})
		}
		return all
	}}
}

func (s situation) addTo(variables object) object {
	budgets := map[string]int64{}
	for _, total := range s.budgets {
		budgets[total.Budget] = total.Amount
	}
	variables["channel"], variables["now"], variables["budgets"] = s.channel, s.now, budgets
	variables["requesters"] = func() any {
		list := []any{}
		for _, r := range s.requesters() {
			list = append(list, object{"name": r.name, "roles": r.roles, "service": r.service})
		}
		return list
	}
	return variables
}

// A verdict is the rule that matched, and its place from 1. A denial that no
// rule spells out has the place of the rule that broke, or 0.
type verdict struct {
	Rule
	place    int
	broke    bool
	named    [][]string // for each of Approve, whom the facts name
	resource string     // of the grant that it offers
}

// judge is the whole of policy. It is pure, and denies unless a rule says otherwise.
func (a *Action) judge(in Inputs, s situation) verdict {
	variables := s.addTo(a.variables(in))
	for i, r := range a.rules {
		v, matches, err := r.try(variables)
		if err != nil {
			v = verdict{Rule: Rule{Deny: unevaluable(fmt.Sprint("Rule ", i+1), err)}, broke: true}
		}
		if v.place = i + 1; matches || err != nil {
			return v
		}
	}
	return verdict{Rule: Rule{Deny: "No rule allows this."}}
}

func unevaluable(what string, err error) string {
	return fmt.Sprintf("%s could not be evaluated (%.200s), which counts as a denial.", what, err)
}

func (r rule) try(variables object) (v verdict, matches bool, err error) {
	if r.when != nil {
		if matches, err = r.when.holds(variables); !matches {
			return v, false, err
		}
	}
	v = verdict{Rule: r.Rule, named: make([][]string, len(r.deciders))}
	for i, deciders := range r.deciders {
		if deciders != nil && err == nil {
			v.named[i], err = deciders.labels(variables)
		}
	}
	if r.resource != nil && err == nil {
		v.resource, err = r.resource.key(variables)
	}
	return v, true, err
}

// needs looks up the people whom the facts name. A name that is nobody's adds nobody.
func (v verdict) needs(tx *store.Tx, dir *identity.Directory) []Need {
	needs := slices.Clone(v.Approve)
	for i := range needs {
		needs[i].From = ""
		for _, label := range v.named[i] {
			if name := dir.Find(tx, label); name != "" {
				needs[i].People = union(needs[i].People, []string{name})
			}
		}
	}
	return needs
}

// shortfall returns why an approval does not meet the rule's terms, or "".
func (r Rule) shortfall(v Vote) Refusal {
	switch {
	case r.SignIn > 0 && v.Time.Sub(v.SignedIn).Abs() > r.SignIn:
		return SignInRequired
	case r.NeedsReason && strings.TrimSpace(v.Reason) == "":
		return ReasonRequired
	}
	return ""
}

// accepted keeps the votes that meet this rule's terms. They may have been cast under another.
func (r Rule) accepted(votes []Vote) []Vote {
	return slices.DeleteFunc(slices.Clone(votes), func(v Vote) bool { return r.shortfall(v) != "" })
}
