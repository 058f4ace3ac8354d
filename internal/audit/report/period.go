package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A scope is one rule, one action, or if it is zero the whole server.
type scope struct {
	action string
	rule   *rule
}

func scopesOf(r *rule) []scope { return []scope{{}, {action: r.action}, {r.action, r}} }

// A period adds up the requests that were proposed from a time on.
type period struct {
	since   time.Time
	tallies map[scope]*tally
}

func (p period) tally(s scope) *tally {
	if p.tallies[s] == nil {
		p.tallies[s] = &tally{times: map[Seconds]int{}, decisions: map[string]int{}}
	}
	return p.tallies[s]
}

func (p period) clone() period {
	copied := period{p.since, map[scope]*tally{}}
	for s, t := range p.tallies {
		copied.tallies[s] = &tally{t.Figures, maps.Clone(t.times), maps.Clone(t.decisions)}
	}
	return copied
}

func (p period) addWithoutCard(proposed time.Time, r *rule, granted bool) {
	if proposed.Before(p.since) {
		return
	}
	for _, s := range scopesOf(r) {
		if granted {
			p.tally(s).Granted++
		} else {
			p.tally(s).Allowed++
		}
	}
}

func (p period) addCard(c *card) {
	if c.proposed.Before(p.since) {
		return
	}
	shown := map[scope][]*request{}
	for _, q := range c.requests {
		if q.rule.asksForCard() {
			for _, s := range scopesOf(q.rule) {
				shown[s] = append(shown[s], q)
			}
			continue
		}
		// An allowed step waits with its plan, but its rule did not cost the card.
		if p.addWithoutCard(c.proposed, q.rule, false); q.end == event.LeftOut {
			shown[scope{}] = append(shown[scope{}], q)
		}
	}
	for s, requests := range shown {
		p.tally(s).addCard(c.proposed, requests)
	}
}

func (p period) report(book ruleBook) Report {
	total := p.tally(scope{})
	report := Report{Since: p.since, Total: total.figures(), Approvers: total.approvers()}
	report.Findings = findLoad(report.Approvers, Finding{})
	rules := map[string][]*rule{}
	for s := range p.tallies {
		if s.rule != nil {
			rules[s.action] = append(rules[s.action], s.rule)
		}
	}
	cards := func(action string) int { return p.tally(scope{action: action}).Cards }
	for _, name := range slices.SortedFunc(maps.Keys(rules), func(a, b string) int { return cmp.Or(cards(b)-cards(a), cmp.Compare(a, b)) }) {
		action := Action{Name: name, Figures: p.tally(scope{action: name}).figures()}
		slices.SortFunc(rules[name], func(a, b *rule) int { return compareRules(book.describe(a), book.describe(b)) })
		for _, r := range rules[name] {
			t, described := p.tally(scope{name, r}), book.describe(r)
			described.Figures = t.figures()
			action.Rules = append(action.Rules, described)
			report.Findings = append(report.Findings, findInRule(name, described, t.approvers())...)
		}
		report.Actions = append(report.Actions, action)
	}
	return report
}

// compareRules puts the rules that are in force first.
func compareRules(a, b Rule) int {
	switch {
	case a.Former == b.Former:
		return cmp.Or(a.Number-b.Number, cmp.Compare(a.When, b.When), cmp.Compare(a.Needs, b.Needs))
	case a.Former:
		return 1
	}
	return -1
}
