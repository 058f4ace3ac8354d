package approvals

import (
	"math/big"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/internal/moreslices"
)

// A stepAmount is an amount, and the step that shows it.
type stepAmount struct {
	card.Amount
	step *record
}

func (a stepAmount) path() string    { return a.Path }
func (a stepAmount) unit() card.Unit { return a.Unit }

func bySize(a, b stepAmount) int { return a.Size().Cmp(b.Size()) }

// amountsOf divides what steps of one action show as money. If their templates single out no
// amount, any of them may be the one that matters.
func amountsOf(like []*record) (main, background []stepAmount) {
	for _, step := range like {
		singlesOut := slices.ContainsFunc(step.Amounts, card.Amount.IsMain)
		for _, a := range step.Amounts {
			if a.IsMain() || !singlesOut {
				main = append(main, stepAmount{a, step})
			} else {
				background = append(background, stepAmount{a, step})
			}
		}
	}
	return main, background
}

// total adds up each currency. Amounts below zero get a total of their own, or they could hide others.
func total(amounts []stepAmount) string {
	type kind struct {
		card.Unit
		negative bool
	}
	var totals []string
	for _, same := range moreslices.GroupBy(amounts, func(a stepAmount) kind { return kind{a.Unit, a.Minor < 0} }) {
		sum := new(big.Int)
		for _, a := range same {
			sum.Add(sum, big.NewInt(a.Minor))
		}
		totals = append(totals, same[0].Write(sum))
	}
	return strings.Join(totals, " and ")
}

// totalForTitle is empty unless one total can stand for these steps without a label.
func totalForTitle(like []*record) string {
	if main, _ := amountsOf(like); len(moreslices.GroupBy(main, stepAmount.path)) == 1 && main[0].IsMain() {
		return " (" + total(main) + ")"
	}
	return ""
}

// totalFields words the totals of steps of one action.
func totalFields(like []*record, ended bool) (fields []Field) {
	main, background := amountsOf(like)
	if len(main) == 0 {
		return nil
	}
	spans := append(labelledTotals(main), serverSpan(" in all"))
	applied := filter(main, func(a stepAmount) bool { return a.step.State == Applied })
	switch {
	case ended && len(applied) > 0 && len(applied) < len(main):
		spans = slices.Concat(spans, []Span{serverSpan(", of which applied: ")}, labelledTotals(applied))
	case !ended && len(main) > 1 && len(moreslices.GroupBy(main, stepAmount.path)) == 1 && len(moreslices.GroupBy(main, stepAmount.unit)) == 1:
		spans = append(spans, serverSpan(", at most "), dataSpan(slices.MaxFunc(main, bySize).String()), serverSpan(" each"))
	}
	fields = []Field{{Label: countOf(like), Spans: spans}}
	if len(background) > 0 && len(like) > 1 {
		fields = append(fields, Field{Label: "↳ Added up", Spans: labelledTotals(background)})
	}
	return fields
}

// labelledTotals falls back on a value's own name where its label would not tell it from another.
func labelledTotals(amounts []stepAmount) (spans []Span) {
	values := moreslices.GroupBy(amounts, stepAmount.path)
	for i, value := range values {
		words := value[0].Label
		if len(filter(values, func(other []stepAmount) bool { return other[0].Label == words })) > 1 {
			words = value[0].Name()
		}
		if words != "" {
			words += " "
		}
		if i > 0 {
			words = ", " + words
		}
		if words != "" {
			spans = append(spans, serverSpan(words))
		}
		spans = append(spans, dataSpan(total(value)))
	}
	return spans
}
