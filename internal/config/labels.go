package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// readLabels returns the roles that read each label.
func (l *loader) readLabels(n *node) map[string][]string {
	readers := map[string][]string{}
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		entry.object("readers")
		readers[entry.key] = l.readRoleNames(entry.need("readers", "list the roles that may see this data"))
	}
	return readers
}

func (l *loader) labelNames() []string { return slices.Sorted(maps.Keys(l.cfg.Labels)) }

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
			item.fail("write a field's name, or names with dots between them as in customer.email; a list needs no mark")
		}
		returns.Trusted = appendNew(returns.Trusted, field)
	}
	return returns
}
