package approvals

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

// A plan's card is written by the server alone, from its steps.
//
//	plan_summary_totals.go     what their amounts add up to
//	plan_summary_large.go      amounts far above the others
//	plan_summary_warnings.go   all else that is unusual

// maxPlanTitle is about three lines on a phone.
const maxPlanTitle = 100

// summarize writes a plan's own card from the steps that have not been left out.
func summarize(all []*record) Card {
	if len(all) == 1 {
		return all[0].Card
	}
	all = filter(all, (*record).isStep) // one that is no longer stored has no place
	steps := filter(all, func(step *record) bool { return step.State != LeftOut })
	if len(steps) == 0 {
		steps = all // the card then says what was turned down
	}
	actions := moreslices.GroupBy(steps, func(step *record) string { return step.Action })
	large := largeAmounts(actions)
	c := Card{Warnings: warnings(large, actions, all)}

	var counts, totals []string
	for _, like := range actions {
		counts, totals = append(counts, countOf(like)), append(totals, countOf(like)+totalForTitle(like))
	}
	// The warning takes its room first, so that nothing in the plan can push it out.
	opening := large.headline() + "Plan: "
	titles := []string{strings.Join(totals, ", "), strings.Join(counts, ", "), fmt.Sprintf("%d steps", len(steps))}
	chosen := slices.IndexFunc(titles, func(title string) bool { return utf8.RuneCountInString(opening+title) <= maxPlanTitle })
	if chosen < 0 {
		chosen = len(titles) - 1
	}
	c.Title = opening + titles[chosen]

	ended := !slices.ContainsFunc(steps, isUnfinished)
	var withoutMoney []string
	for _, like := range actions {
		switch fields := totalFields(like, ended); {
		case len(fields) == 0:
			withoutMoney = append(withoutMoney, countOf(like))
		case len(like) > 1 || chosen > 0 || totalForTitle(like) == "":
			c.Fields = append(c.Fields, fields...)
		}
	}
	if chosen == len(titles)-1 && len(withoutMoney) > 0 {
		c.Fields = append(c.Fields, Field{Label: "Steps that show no money", Spans: []Span{serverSpan(strings.Join(withoutMoney, ", "))}})
	}
	return c
}

func countOf(like []*record) string { return fmt.Sprintf("%d × %s", len(like), like[0].Action) }

func serverSpan(text string) Span { return Span{Text: text, Author: FromOperator} }
func dataSpan(text string) Span   { return Span{Text: text, Author: FromData} }
