package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// A ruleText is a rule as a policy record has it.
type ruleText struct {
	When    string           `json:"when"`
	Deny    string           `json:"deny"`
	Approve []approvals.Need `json:"approve"`
}

// A ruleID leaves out the rule's number, which changes when another is put before it.
type ruleID struct {
	action, when, needs string
	denies              bool
	// place stands in for the rest if the action's definition could not be read.
	place int
}

type rule struct {
	ruleID
	number int // when it was last used
}

func (r *rule) asksForCard() bool { return r.needs != "" || r.place != 0 }

// A ruleBook knows the rules of every policy version in the log.
type ruleBook struct {
	rules    map[ruleID]*rule
	versions map[string][]*rule
	newest   map[string]string // each action's version
}

func newRuleBook() ruleBook {
	return ruleBook{map[ruleID]*rule{}, map[string][]*rule{}, map[string]string{}}
}

func (b ruleBook) get(id ruleID) *rule {
	if b.rules[id] == nil {
		b.rules[id] = &rule{ruleID: id}
	}
	return b.rules[id]
}

// define reads a policy record.
func (b ruleBook) define(r record) {
	var rules []*rule
	for _, text := range r.Definition.Rules {
		rules = append(rules, b.get(ruleID{action: r.Action, when: text.When, needs: describeNeeds(text.Approve), denies: text.Deny != ""}))
	}
	b.versions[r.Version], b.newest[r.Action] = rules, r.Version
}

// use returns the rule that has just judged r's request. It notes the version too, since
// going back to an earlier one leaves no policy record.
func (b ruleBook) use(r record) *rule {
	b.newest[r.Action] = r.Version
	var used *rule
	if rules := b.versions[r.Version]; r.Rule >= 1 && r.Rule <= len(rules) {
		used = rules[r.Rule-1]
	} else {
		used = b.get(ruleID{action: r.Action, place: r.Rule})
	}
	used.number = r.Rule
	return used
}

func (b ruleBook) describe(r *rule) Rule {
	described := Rule{Number: r.number, When: r.when, Needs: r.needs}
	if i := slices.Index(b.versions[b.newest[r.action]], r); i >= 0 {
		described.Number = i + 1
	} else {
		described.Former = r.place == 0
	}
	return described
}

func describeNeeds(needs []approvals.Need) string {
	var parts []string
	for _, need := range needs {
		who := slices.Sorted(slices.Values(need.Roles))
		if need.From != "" {
			who = append(who, "those named by "+need.From)
		}
		parts = append(parts, fmt.Sprintf("%d of %s", need.Count, strings.Join(who, " or ")))
	}
	return strings.Join(parts, " and ")
}
