package approvals

import (
	"fmt"
	"strings"
)

// summarize writes a plan's own card from the steps that have not been left out.
func summarize(steps []*record) Card {
	var actions, parts []string
	counts := map[string]int{}
	for _, step := range steps {
		if step.State != LeftOut {
			actions = union(actions, []string{step.Action})
			counts[step.Action]++
		}
	}
	for _, action := range actions {
		parts = append(parts, fmt.Sprintf("%d × %s", counts[action], action))
	}
	return Card{Title: "Plan: " + strings.Join(parts, ", ")}
}
