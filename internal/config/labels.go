package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/moreslices"
)

// readLabels returns the roles that read each label.
func (l *loader) readLabels(n *node) map[string][]string {
	readers := map[string][]string{}
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		entry.object("readers")
		readers[entry.key] = l.readRoleNames(entry.need("readers", "list the roles that may see this data"))
		if l.maxHolders(readers[entry.key]) == 0 && !entry.failed {
			entry.warn("this label has no readers, so every action that has it will be refused; name a role that has people in it")
		}
	}
	return readers
}

func (l *loader) labelNames() []string { return slices.Sorted(maps.Keys(l.cfg.Labels)) }

// checkLabels warns of what would keep the action n, which def was read from, from working as meant.
func (l *loader) checkLabels(n *node, def approvals.Definition) {
	for _, label := range moreslices.AppendNew(slices.Clone(def.Accepts), def.Label) {
		for i, rule := range def.Rules {
			at := n.find([]string{"rules", strconv.Itoa(i), "approve"})
			if others := l.nonReaders(rule, label); len(others) > 0 {
				at.warn("in a thread with the label %s, only its readers can see and approve this; these deciders are not among them: %.200s", label, strings.Join(others, ", "))
			}
			if len(rule.Reach.Channels) > 0 {
				at.get("send_to").warn("in a thread with the label %s, the card goes to its deciders directly, and to no other channel", label)
			}
		}
	}
	for _, agent := range l.cfg.Agents {
		if def.Label != "" && agent.Kind == "acp" && (agent.Actions == nil || slices.Contains(agent.Actions, def.Name)) {
			n.get("label").warn("%s has tools of its own, so the server cannot keep this data among its readers; leave the action out of that agent's `actions`", agent.Key)
		}
	}
}

// checkRecorders warns of each rule of the write n under which an unknown outcome would stay open for ever.
func (l *loader) checkRecorders(n *node, def approvals.Definition) {
	for i, rule := range def.Rules {
		if rule.Deny != "" || slices.ContainsFunc(rule.Approve, func(need approvals.Need) bool { return need.From != "" }) {
			continue // a fact may name anyone
		}
		recorders := slices.Clone(l.cfg.Admins)
		for _, need := range rule.Approve {
			recorders = append(recorders, need.Roles...)
		}
		for _, label := range moreslices.AppendNew(slices.Clone(def.Accepts), def.Label) {
			if label != "" && !l.mayOverlap(recorders, l.cfg.Labels[label]) {
				n.find([]string{"rules", strconv.Itoa(i)}).warn("no admin, and no decider under this rule, reads the label %s, so in a thread with it nobody could record an unknown outcome; make one of them a reader", label)
			}
		}
	}
}

// mayOverlap reports whether one person could hold both a role of some and a role of others.
func (l *loader) mayOverlap(some, others []string) bool {
	people, groups := l.members(some)
	otherPeople, otherGroups := l.members(others)
	if len(groups)+len(otherGroups) > 0 { // anyone may be in one
		return len(people)+len(groups) > 0 && len(otherPeople)+len(otherGroups) > 0
	}
	return slices.ContainsFunc(people, func(name string) bool { return slices.Contains(otherPeople, name) })
}

// checkUndoLabel is for an action with this label, whose undo n names target.
func checkUndoLabel(n *node, label string, target approvals.Definition) {
	if label != "" && label != target.Label && !slices.Contains(target.Accepts, label) {
		n.warn("that action does not accept the label %s, so Undo would always be refused; give it `accepts: [%[1]s]`", label)
	}
}

// nonReaders names the people and groups that may decide under rule, and are not listed as readers of label.
func (l *loader) nonReaders(rule approvals.Rule, label string) (names []string) {
	deciding := slices.Clone(rule.EscalateTo)
	for _, need := range rule.Approve {
		deciding = append(deciding, need.Roles...)
	}
	people, groups := l.members(deciding)
	readers, readerGroups := l.members(l.cfg.Labels[label])
	if len(readerGroups) > 0 { // anyone may be in one
		people = nil
	}
	return slices.DeleteFunc(slices.Concat(people, groups), func(name string) bool {
		return slices.Contains(readers, name) || slices.Contains(readerGroups, name)
	})
}

func (l *loader) members(roles []string) (people, groups []string) {
	for _, name := range roles {
		role := l.cfg.Roles[name]
		people, groups = append(people, role.People...), slices.Concat(groups, role.Groups, role.ProviderGroups)
	}
	return slices.Compact(sorted(people)), slices.Compact(sorted(groups))
}

func readReturns(n *node) (returns approvals.Returns) {
	if !n.object("trusted", "to") {
		return returns
	}
	returns.To = approvals.Recipient(n.get("to").name("recipient", []string{string(approvals.ToRequester), string(approvals.ToThread)}))
	trusted := n.get("trusted")
	if trusted.kind == scalar && strings.EqualFold(trusted.text(), "all") {
		returns.AllTrusted = true
		return returns
	}
	for _, item := range trusted.items() {
		field := item.text()
		if strings.ContainsAny(field, "[]*$ ,") || slices.Contains(strings.Split(field, "."), "") {
			item.fail("write a field's name, or names with dots between them as in customer.email; do not write [] or * for a list")
		}
		returns.Trusted = moreslices.AppendNew(returns.Trusted, field)
	}
	return returns
}
