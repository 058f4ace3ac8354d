package config

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	planFact       = "plan"
	defaultMaxRows = 100
	mostRows       = 1_000_000
)

// readAdHoc completes an action whose SQL is one of its arguments.
func (l *loader) readAdHoc(n *node, def *approvals.Definition) {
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
	if slices.ContainsFunc(def.Facts, func(f approvals.Fact) bool { return f.Name == planFact }) {
		action.get("facts").get(planFact).fail("the server adds the fact %s to ad-hoc SQL; choose another name", planFact)
	}
	maxRows := n.get("max_rows").count(defaultMaxRows, mostRows)

	// A plan's estimates drift with the data, so it is not bound.
	plan := approvals.Fact{Name: planFact, Source: missingSource{}, Unbound: true}
	def.Runner = missingRunner{}
	if db := l.database(n); db != nil {
		def.Runner, plan.Source = db.AdHoc(name, maxRows)
	}
	def.Facts = append(def.Facts, plan)
}
