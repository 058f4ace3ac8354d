package approvals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const (
	defaultExpiry = 7 * 24 * time.Hour
	maxReminders  = 10
)

type rule struct {
	Rule
	when     *expression
	deciders []*expression // one for each of Approve; nil where it has only roles
	resource *expression
}

func (r Rule) gated() bool { return len(r.Approve) > 0 }

func (a *Action) compileRule(r Rule, found *flaws, path ...string) rule {
	at := func(keys ...string) []string { return slices.Concat(path, keys) }
	compiled := rule{Rule: r, when: a.optional(r.When, asCondition, found, at("when")...)}
	compiled.Expires = cmp.Or(r.Expires, defaultExpiry)
	verdicts := slices.DeleteFunc([]bool{r.Allow, r.Deny != "", r.gated()}, func(set bool) bool { return !set })
	if len(verdicts) != 1 {
		found.add(errors.New("a rule needs exactly one of `allow: true`, `deny: REASON` and `approve: {by: [ROLE]}`"), path...)
	}
	if r.Expires < 0 || slices.ContainsFunc(r.Approve, func(n Need) bool { return n.Count < 1 || len(n.Roles)+len(n.People) == 0 && n.From == "" }) {
		found.add(errors.New("approve needs a role in `by`, a quorum of at least 1 and an expiry in the future"), at("approve")...)
	}
	for i, n := range r.Approve {
		where := at("approve", "people")
		if len(r.Approve) > 1 {
			where = at("approve", "all", strconv.Itoa(i), "people")
		}
		compiled.deciders = append(compiled.deciders, a.optional(n.From, asDeciders, found, where...))
	}

	outside := func(after time.Duration) bool { return after <= 0 || after >= compiled.Expires }
	if len(r.Remind) > maxReminders || slices.ContainsFunc(r.Remind, outside) {
		found.add(fmt.Errorf("give at most %d times, each shorter than `expires` (%s)", maxReminders, compiled.Expires), at("approve", "remind")...)
	}
	if len(r.EscalateTo) > 0 && outside(r.EscalateAfter) {
		found.add(fmt.Errorf("`after` must be shorter than `expires` (%s)", compiled.Expires), at("approve", "escalate")...)
	}
	if g := r.Grant; g != nil {
		if g.Resource == "" || g.For <= 0 || g.For > longestGrant || g.Times < 1 {
			found.add(errors.New("a grant needs a `resource`, a `for` of at most an hour, and `times`"), at("approve", "grant")...)
		}
		compiled.resource = a.optional(g.Resource, asKey, found, at("approve", "grant", "resource")...)
	}
	return compiled
}

// spelled is the rule's part of the policy version.
func (r rule) spelled() object {
	spelled := object{"when": r.When, "allow": r.Allow, "deny": r.Deny}
	if !r.gated() {
		return compact(spelled)
	}
	var reminders []any
	for _, after := range r.Remind {
		reminders = append(reminders, after.String())
	}
	spelled["approve"], spelled["expires"], spelled["reason"], spelled["remind"] = r.Approve, r.Expires.String(), r.NeedsReason, reminders
	if r.SignIn > 0 {
		spelled["sign_in"] = r.SignIn.String()
	}
	if r.Reach.Direct || len(r.Reach.Channels) > 0 {
		spelled["send_to"] = r.Reach
	}
	if len(r.EscalateTo) > 0 {
		spelled["escalate"] = object{"after": r.EscalateAfter.String(), "to": r.EscalateTo}
	}
	if g := r.Grant; g != nil {
		spelled["grant"] = object{"resource": g.Resource, "for": g.For.String(), "times": g.Times}
	}
	return compact(spelled)
}
