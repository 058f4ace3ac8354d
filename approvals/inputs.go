package approvals

import (
	"encoding/json"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// Inputs are what a back end may use: the arguments, which are checked, defaulted
// and canonical, and facts. A Source gets the facts read before its own. A Runner
// gets them as the approver saw them.
type Inputs struct {
	values policy.Inputs
}

// Get returns the argument NAME, or the fact at facts.NAME.FIELD…, as a bool, int64,
// float64, string, []any or map[string]any. It returns nil for what is not there.
func (in Inputs) Get(name string) any {
	path, isFact := strings.CutPrefix(name, "facts.")
	if !isFact {
		return in.values.Args[name]
	}
	var value any = in.values.Facts
	for step := range strings.SplitSeq(path, ".") {
		row, _ := value.(jsonvalue.Object)
		value = row[step]
	}
	return value
}

// Arguments returns the one value that is shown, hashed and run.
func (in Inputs) Arguments() json.RawMessage { return jsonvalue.Canonical(in.values.Args) }
