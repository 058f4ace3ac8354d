package render

import "github.com/countersign-dev/countersign/approvals"

// RowsCaveat is the warning to show beside the Rows. Unless they are known to be stored
// text, they count as the agent's.
func (l Line) RowsCaveat() string {
	if l.storedRows {
		return Span{Author: approvals.FromStorage}.Caveat()
	}
	return Span{Author: approvals.FromAgent}.Caveat()
}
