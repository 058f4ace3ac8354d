package config

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

func (l *loader) readActions(n *node) (actions []*approvals.Action) {
	seen := map[string]string{}
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		folded := strings.ToLower(entry.key)
		if slices.Contains(controls, folded) {
			entry.fail("%s is a control, which people type to the bot; choose another name", folded)
		}
		if other, taken := seen[folded]; taken {
			entry.fail("this name differs from %s only in its capitals; choose another", other)
		}
		seen[folded] = entry.key
		if entry.object("description", "args", "facts", "once_per", "rules", "card", "run") {
			actions = append(actions, l.readAction(entry))
		}
	}
	return actions
}

// readAction compiles even a definition with holes in it, to report the rest.
func (l *loader) readAction(n *node) *approvals.Action {
	args := keysOf(n.get("args").entries())
	action, flaws := approvals.Compile(approvals.Definition{
		Name:        n.key,
		Description: n.get("description").text(),
		Arguments:   readArguments(n.get("args")),
		Facts:       l.readFacts(n.get("facts"), args),
		OncePer:     n.get("once_per").text(),
		Rules:       l.readRules(n.get("rules")),
		Card:        readCard(n.get("card")),
		Runner:      l.readRunner(n.get("run"), args),
	})
	// A flaw where a problem is known already is that problem's echo.
	flaws = slices.DeleteFunc(flaws, func(f approvals.Flaw) bool { return n.find(f.Path).failed })
	for _, flaw := range flaws {
		n.find(flaw.Path).fail("%s", flaw.Message)
	}
	return action
}

func (l *loader) readFacts(n *node, args []string) (facts []approvals.Fact) {
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		source := l.readSource(entry, args)
		facts = append(facts, approvals.Fact{Name: entry.key, Source: source, Unbound: !entry.get("bind").boolean(true)})
	}
	return facts
}

func readCard(n *node) approvals.CardTemplate {
	n.object("title", "fields")
	card := approvals.CardTemplate{Title: n.get("title").text()}
	for _, field := range n.get("fields").entries() {
		field.checkPrintableKey()
		card.Fields = append(card.Fields, approvals.FieldTemplate{Label: field.key, Template: field.text()})
	}
	return card
}
