package config

import (
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/moreslices"
)

const (
	mostQuorum    = 100  // the highest quorum
	mostGrantUses = 1000 // the highest grant.times
	mostCopies    = 10   // the most channels in send_to
)

// As a reason to deny, any of these was surely meant as a switch.
var switchWords = []string{"true", "false", "yes", "no", "on", "off"}

func (l *loader) readRules(n *node) (rules []approvals.Rule) {
	if n.kind == mapping || n.kind == scalar {
		n.reject("expected a list; start each rule with a dash, as in `- allow: true`")
	}
	for _, item := range n.children {
		rules = append(rules, l.readRule(item))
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
	if approve := n.get("approve"); approve.given() {
		l.readApprove(approve, &rule)
	}
	return rule
}

func (l *loader) readApprove(n *node, rule *approvals.Rule) {
	if !n.object("by", "people", "quorum", "all", "reason", "sign_in", "send_to", "notify", "remind", "escalate", "expires", "grant", "window") {
		return
	}
	rule.Approve = l.readNeeds(n)
	rule.Expires, rule.SignIn, rule.Reach = n.get("expires").duration(0), n.get("sign_in").duration(0), readReach(n.get("send_to"))
	rule.Reach.Quiet = !n.get("notify").boolean(true)
	for _, channel := range rule.Reach.Channels {
		l.cfg.SendTo = moreslices.AppendNew(l.cfg.SendTo, channel)
	}
	if rule.SignIn > 0 {
		l.checkSignIn(n.get("sign_in"))
	}
	rule.NeedsReason = n.get("reason").name("setting", []string{"optional", "required"}) == "required"
	for _, item := range n.get("remind").items() {
		rule.Remind = append(rule.Remind, item.duration(0))
	}
	if e := n.get("escalate"); e.given() && e.object("after", "to") {
		rule.EscalateAfter = e.need("after", "say how long to wait first, as in `after: 4h`").duration(0)
		if rule.EscalateTo = l.readRoleNames(e.need("to", "name the roles, as in `to: [managers]`")); len(rule.EscalateTo) == 0 && !e.failed {
			e.fail("name at least one role in `to`")
		}
	}
	rule.Window = readRunWindow(n.get("window"))
	if g := n.get("grant"); g.given() && g.object("resource", "for", "times") {
		rule.Grant = &approvals.GrantOffer{
			Resource: g.need("resource", "say what it is limited to, as in `resource: args.service`").text(),
			For:      g.get("for").duration(time.Hour),
			Times:    g.need("times", "say how many more requests it covers, as in `times: 5`").count(1, mostGrantUses),
		}
	}
}

func (l *loader) readNeeds(n *node) (needs []approvals.Need) {
	all := n.get("all")
	if !all.given() {
		return []approvals.Need{l.readNeed(n)}
	}
	if n.has("by") || n.has("people") || n.has("quorum") {
		n.fail("with `all`, put by, people and quorum inside its items")
	}
	if all.kind != sequence || len(all.children) == 0 {
		all.reject("expected a list, as in `all: [{by: [leads]}, {by: [finance], quorum: 2}]`")
	}
	for _, item := range all.children {
		if item.object("by", "people", "quorum") {
			needs = append(needs, l.readNeed(item))
		}
	}
	var roles []string
	var seats int
	for _, need := range needs {
		if need.From == "" {
			roles, seats = append(roles, need.Roles...), seats+need.Count
		}
	}
	if holders := l.maxHolders(roles); len(needs) > 1 && holders < seats {
		all.warn("nobody can approve, because it takes %d different people and these roles can supply only %d; add people or ask for fewer", seats, holders)
	}
	return needs
}

func readReach(n *node) (reach approvals.Reach) {
	for _, item := range n.items() {
		if item.text() == DirectMessages {
			reach.Direct = true
		} else {
			reach.Channels = moreslices.AppendNew(reach.Channels, item.channel())
		}
	}
	if len(reach.Channels) > mostCopies {
		n.fail("a card goes to at most %d channels", mostCopies)
	}
	return reach
}

// readNeed only warns of too few deciders: an error would keep the old file
// running, and with it the person who has just been taken out of the role.
func (l *loader) readNeed(n *node) approvals.Need {
	need := approvals.Need{From: n.get("people").text(), Count: n.get("quorum").count(1, mostQuorum)}
	if n.has("people") {
		need.Roles = l.readRoleNames(n.get("by"))
		return need
	}
	need.Roles = l.readRoleNames(n.need("by", "name the roles that decide, as in `by: [leads]`"))
	roles := strings.Join(need.Roles, ", ")
	switch holders := l.maxHolders(need.Roles); {
	case holders == 0:
		n.warn("nobody can approve, because nobody is in %s; add people to the role", roles)
	case holders < need.Count:
		n.warn("nobody can approve, because it takes %d people and %s can supply only %d; add people or lower the quorum", need.Count, roles, holders)
	}
	return need
}
