package config

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

const mostQuorum = 100

// As a reason to deny, any of these was surely meant as a switch.
var switchWords = []string{"true", "false", "yes", "no", "on", "off"}

func (l *loader) readRules(n *node) (rules []approvals.Rule) {
	if n.kind == mapping || n.kind == scalar {
		n.reject("expected a list; start each rule with a dash, as in `- allow: true`")
	}
	var catchAll *node
	for _, item := range n.children {
		rules = append(rules, l.readRule(item))
		if catchAll != nil {
			item.warn("this rule is never reached, because the one on line %d has no `when` and always matches", catchAll.line)
		} else if !item.has("when") {
			catchAll = item
		}
	}
	return rules
}

func (l *loader) readRule(n *node) approvals.Rule {
	n.object("when", "allow", "deny", "approve")
	when, allow, deny := n.get("when"), n.get("allow"), n.get("deny")
	if when.kind == null {
		when.reject("an empty condition would match everything; write one, or remove `when` if that is meant")
	}
	rule := approvals.Rule{When: when.text(), Allow: allow.given(), Deny: deny.text()}
	if !allow.boolean(true) {
		allow.fail("allow can only be true; to refuse, write `deny: REASON`")
	}
	if slices.Contains(switchWords, strings.ToLower(rule.Deny)) {
		deny.fail("give the reason that people will read, as in `deny: That order is closed.`")
	}
	if approve := n.get("approve"); approve.given() && approve.object("by", "quorum", "expires") {
		rule.Approve = []approvals.Need{l.readNeed(approve)}
		rule.Expires = approve.get("expires").duration(0)
	}
	return rule
}

// readNeed only warns of too few deciders: an error would keep the old file
// running, and with it the person who has just been taken out of the role.
func (l *loader) readNeed(n *node) approvals.Need {
	need := approvals.Need{
		Roles: l.readRoleNames(n.need("by", "name the roles that decide, as in `by: [leads]`")),
		Count: n.get("quorum").count(1, mostQuorum),
	}
	roles := strings.Join(need.Roles, ", ")
	switch holders := l.mostHolders(need.Roles); {
	case holders == 0:
		n.warn("nobody can approve, because nobody is in %s; add people to the role", roles)
	case holders < need.Count:
		n.warn("nobody can approve, because it takes %d people and %s can supply only %d; add people or lower the quorum", need.Count, roles, holders)
	}
	return need
}
