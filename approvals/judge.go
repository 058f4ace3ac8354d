package approvals

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/crontab"
	"github.com/countersign-dev/countersign/store"
)

// situation has the roles and the time as they are now. The budgets are those of the
// proposal: the request has held its share since, so they cannot have moved against it.
func (r record) situation(tx *store.Tx, dir *identity.Directory) policy.Situation {
	budgets := map[string]int64{}
	for _, total := range r.Budgets {
		budgets[total.Budget] = total.Amount
	}
	return policy.Situation{Channel: r.Channel, Now: tx.Now(), Budgets: budgets, Read: r.Read, Requesters: func() []policy.Requester {
		return withRoles(tx, dir, r.Requesters)
	}}
}

func withRoles(tx *store.Tx, dir *identity.Directory, people []identity.Person) []policy.Requester {
	return mapSlice(people, func(p identity.Person) policy.Requester {
		// A schedule that has been renamed or removed has not become a person.
		service := dir.IsService(p.Name) || crontab.IsRequester(p.Name)
		return policy.Requester{Name: p.Name, Roles: dir.Roles(tx, identity.Caller{Person: p}), Service: service}
	})
}

// A verdict is the rule that matched. If none did, or one broke, it only denies.
type verdict struct {
	Rule
	policy.Match
	resourceMoney string // the grant's resource, if that is an amount
}

func (a *Action) judge(in Inputs, s policy.Situation) verdict {
	match := a.compiled.Judge(in.values, s)
	if match.Denial != "" {
		return verdict{Rule: Rule{Deny: match.Denial}, Match: match}
	}
	rule := a.def.Rules[match.Place-1]
	rule.Expires = cmp.Or(rule.Expires, policy.DefaultExpiry)
	v := verdict{Rule: rule, Match: match}
	if amount, err := strconv.ParseInt(match.Resource, 10, 64); err == nil {
		v.resourceMoney = a.card.Money(in.values, a.compiled.ResourcePath(match.Place), amount)
	}
	return v
}

// refusal returns how and why the rules, or else a flaw of the proposal, refuse it. The reason is
// empty if neither does.
func (v verdict) refusal(flaw string) (Verdict, string) {
	if v.Deny != "" && !v.Broke {
		return VerdictDeny, v.Deny
	}
	return VerdictError, cmp.Or(flaw, v.Deny) // the flaw may be what broke the rule
}

// unfitFor returns why a proposal may not run for an [Origin.Audience], or "". v is its verdict without them.
func (a *Action) unfitFor(audience []policy.Requester, in Inputs, s policy.Situation, v verdict) string {
	if len(audience) == 0 {
		return ""
	}
	if !a.Reads() || v.needsApproval() {
		return "A question can be answered only with reads that need no approval."
	}
	requesters := s.Requesters
	s.Requesters = func() []policy.Requester { return slices.Concat(audience, requesters()) }
	if shared := a.judge(in, s); shared.Deny != "" || shared.needsApproval() {
		return "The answer would be posted in this thread, and the rules do not allow this read for those who take part in it."
	}
	return ""
}

func (r Rule) needsApproval() bool { return len(r.Approve) > 0 }

// needs looks up the people whom the facts name. A name that is nobody's adds nobody.
func (v verdict) needs(tx *store.Tx, dir *identity.Directory) []Need {
	needs := slices.Clone(v.Approve)
	for i := range needs {
		needs[i].From = ""
		for _, label := range v.Named[i] {
			if name := dir.Find(tx, label); name != "" {
				needs[i].People = union(needs[i].People, []string{name})
			}
		}
	}
	return needs
}
