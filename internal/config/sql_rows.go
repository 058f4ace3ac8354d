package config

import (
	"regexp"
	"slices"
)

// readRows reports whether a SQL fact is a list of rows. If so, a placeholder that names a
// column of it is refused, since it would quietly stand for nothing.
func readRows(sql *node) bool {
	// A key that is wrong counts as true, or each use of the list would be reported too.
	rows, fact := sql.get("rows").boolean(sql.has("rows")), sql.parent
	if rows && !fact.has("select") {
		column := regexp.MustCompile(`[:{]facts\.` + regexp.QuoteMeta(fact.key) + `\.(\w+)`)
		refuseColumns(fact.parent, fact.key, column)
		refuseColumns(fact.parent.parent.get("run"), fact.key, column)
	}
	return rows
}

func refuseColumns(n *node, fact string, column *regexp.Regexp) {
	if match := column.FindStringSubmatch(n.written); match != nil {
		n.fail("facts.%s is a list of rows, so it has no %s of its own; use the whole list, or give the fact a `select`", fact, match[1])
	}
	for _, child := range n.children {
		refuseColumns(child, fact, column)
	}
}

// refuseMisplacedRows says where the key belongs, which the list of a fact's keys would not.
func refuseMisplacedRows(fact *node) {
	if rows := fact.get("rows"); rows.given() {
		rows.fail("this belongs under `sql`, beside `query`; a fact from another back end is a list whenever its answer is")
		fact.children = slices.DeleteFunc(fact.children, func(child *node) bool { return child == rows })
	}
}
