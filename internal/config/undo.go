package config

import "github.com/countersign-dev/countersign/approvals"

func readUndo(n *node) *approvals.Reversal {
	if !n.given() || !n.object("action", "args", "within") {
		return nil
	}
	undo := &approvals.Reversal{
		Action: n.need("action", "name the action that undoes this one").text(),
		Within: n.need("within", "say how long it is on offer, as in `within: 1h`").duration(0),
	}
	for _, entry := range n.get("args").entries() {
		undo.Arguments = append(undo.Arguments, approvals.UndoArgument{Name: entry.key, Value: entry.text()})
	}
	return undo
}
