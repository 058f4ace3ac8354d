package approvals

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/replay"
)

// A pastVersion is what a replay compares of an action's definition, as the log has it.
type pastVersion struct {
	Facts   []pastFact   `json:"facts"`
	Budgets []pastBudget `json:"budgets"`
	OncePer string       `json:"once_per"`
	Rules   []pastRule   `json:"rules"`

	// rest is a digest of all but the budgets, once_per and the rules.
	rest string
}

type pastFact struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Select string `json:"select"`
}

type pastBudget struct {
	Name         string `json:"name"`
	Sum          string `json:"sum"`
	Window       string `json:"window"`
	PerRequester bool   `json:"per_requester"`
	Per          string `json:"per"`
}

type pastRule struct {
	Deny     string `json:"deny"`
	Approve  []Need `json:"approve"`
	Escalate struct {
		To []string `json:"to"`
	} `json:"escalate"`
}

// noteVersion leaves out a definition that it cannot read, so its proposals are not judged.
func (rp *replayer) noteVersion(version string, definition []byte) {
	var v pastVersion
	if rest, err := jsonvalue.ParseObject(definition); err == nil && json.Unmarshal(definition, &v) == nil {
		delete(rest, "budgets")
		delete(rest, "once_per")
		delete(rest, "rules")
		v.rest, rp.versions[version] = digest(string(jsonvalue.Canonical(rest))), &v
	}
}

func (rp *replayer) versionOf(a *Action) *pastVersion {
	if rp.versions[a.Version()] == nil {
		rp.noteVersion(a.Version(), a.compiled.Text)
	}
	return rp.versions[a.Version()]
}

// rule is the zero rule if none matched.
func (v *pastVersion) rule(place int) pastRule {
	if v == nil || place < 1 || place > len(v.Rules) {
		return pastRule{}
	}
	return v.Rules[place-1]
}

// lacksFacts reports a fact of next that a proposal made under v did not read in the same way.
func (v *pastVersion) lacksFacts(next *pastVersion) gap {
	for _, f := range next.Facts {
		if i := slices.IndexFunc(v.Facts, func(had pastFact) bool { return had.Name == f.Name }); i < 0 {
			return gap{replay.FactAdded, f.Name}
		} else if v.Facts[i] != f {
			return gap{replay.FactChanged, f.Name}
		}
	}
	return gap{}
}

// readsNewDefault reports a fact that may depend on an argument which a new default fills in.
func (v *pastVersion) readsNewDefault(had, has jsonvalue.Object) gap {
	for _, f := range v.Facts {
		for name := range has {
			if _, given := had[name]; !given && strings.Contains(f.Source+" "+f.Select, name) {
				return gap{replay.FactChanged, f.Name}
			}
		}
	}
	return gap{}
}

// sameApprovers ignores the order of roles and of needs.
func sameApprovers(a, b []Need) bool {
	within := func(a, b []string) bool { return len(without(a, b)) == 0 }
	covers := func(a, b []Need) bool {
		return !slices.ContainsFunc(b, func(n Need) bool {
			return !slices.ContainsFunc(a, func(m Need) bool {
				return m.Count == n.Count && m.From == n.From && slices.Equal(m.People, n.People) && within(m.Roles, n.Roles) && within(n.Roles, m.Roles)
			})
		})
	}
	return len(a) == len(b) && covers(a, b) && covers(b, a)
}
