package config

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	planFact       = "plan"
	defaultMaxRows = 100       // rows that an ad-hoc statement may change, unless max_rows is set
	maxRowsLimit   = 1_000_000 // the highest max_rows
)

// readAdHoc completes an action whose SQL is one of its arguments.
func (l *loader) readAdHoc(n *node, a *Action) {
	n.object(sqlRunKeys...)
	action, statement := n.parent.parent, n.get("statement")
	if n.has("query") || n.has("exec") {
		n.fail("give one of query, exec and statement")
	}
	name := statement.name("argument", keysOf(action.get("args").children))
	if arg := action.get("args").get(name); name != "" && (arg.get("type").text() != "string" || arg.has("optional") || arg.has("default")) {
		statement.fail("the argument %s must be `{type: string}`, and required", name)
	}
	for _, rule := range action.get("rules").items() {
		if rule.has("allow") {
			rule.get("allow").fail("ad-hoc SQL always needs approval; write `approve: {by: [ROLE]}`")
		}
	}
	if slices.ContainsFunc(a.definition.Facts, func(f approvals.Fact) bool { return f.Name == planFact }) {
		action.get("facts").get(planFact).fail("the server adds the fact %s to ad-hoc SQL; choose another name", planFact)
	}
	maxRows := n.get("max_rows").count(defaultMaxRows, maxRowsLimit)

	// A plan's estimates drift with the data, so it is not bound.
	plan := approvals.Fact{Name: planFact, Unbound: true}
	db := l.readDatabaseName(n)
	if db == "" {
		a.runner = constant[approvals.Runner](missingRunner{})
		a.addFact(plan, constant[approvals.Source](missingSource{}))
		return
	}
	a.runner = func(b *Backends) (approvals.Runner, error) {
		runner, _ := b.Databases[db].AdHoc(name, maxRows)
		return runner, nil
	}
	a.addFact(plan, func(b *Backends) (approvals.Source, error) {
		_, source := b.Databases[db].AdHoc(name, maxRows)
		return source, nil
	})
}
