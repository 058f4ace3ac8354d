package card

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// A value's unit comes from the templates: it is money if they show it with `money`. Where
// they leave the currency in doubt it stays a bare number, because a wrong unit misleads more.

// Money writes value in the currency that the templates give to path in this request, or
// returns "". A path is args.NAME or facts.NAME.COLUMN.
func (w *Writer) Money(in policy.Inputs, path string, value any) string {
	minor, whole := value.(int64)
	if !whole {
		return ""
	}
	return w.inCurrency(minor, w.currency(in, path))
}

// BudgetMoney does the same for an amount of a budget. That adds up many requests, so the
// currency must be the same for all: written out, or among the values of the budget's per.
func (w *Writer) BudgetMoney(in policy.Inputs, budget string, amount int64) string {
	sum, per := w.action.BudgetTerms(budget)
	var codes []string
	for _, path := range sum {
		var sources []string
		for _, use := range w.uses(path, nil) {
			switch {
			case use == nil:
				return ""
			case use.path == nil:
				sources = append(sources, strings.ToUpper(use.constant))
			case slices.Contains(per, use.name()):
				sources = append(sources, use.name())
			default:
				return ""
			}
		}
		if agreed(sources) == "" {
			return ""
		}
		codes = append(codes, w.currency(in, path))
	}
	return w.inCurrency(amount, agreed(codes))
}

func (w *Writer) inCurrency(minor int64, code string) string {
	if code == "" {
		return ""
	}
	text, _ := minorDigits(w.text.MinorDigits).money(minor, code) // empty for a code that is not known
	return text
}

func (w *Writer) currency(inputs policy.Inputs, path string) string {
	in := &filling{inputs: inputs}
	var codes []string
	for _, use := range w.uses(path, in) {
		if use == nil {
			return ""
		}
		code, _ := in.resolve(use) // what cannot be resolved is no currency
		text, _ := code.(string)
		codes = append(codes, strings.ToUpper(text))
	}
	return agreed(codes)
}

// agreed returns the text that all of a list have, or "".
func agreed(list []string) string {
	if list = slices.Compact(list); len(list) == 1 {
		return list[0]
	}
	return ""
}

// uses returns the currency of each place where a template shows path as money. With a
// request, it follows the branches that the request takes. Where it has to look at both,
// nil stands for a branch that shows the value bare.
func (w *Writer) uses(path string, in *filling) (currencies []*operand) {
	var walk func(t template, inDoubt bool)
	walk = func(t template, inDoubt bool) {
		for _, p := range t {
			switch {
			case p.value == nil:
			case !p.condition:
				if p.value.name() == path && (p.currency != nil || inDoubt) && (p.currency == nil || !p.currency.isResult()) {
					currencies = append(currencies, p.currency)
				}
			case in == nil, p.value.name() == path, p.value.isResult(): // an amount of 0 has its unit too
				walk(p.then, true)
				walk(p.otherwise, true)
			default:
				if value, _ := in.resolve(p.value); isEmpty(value) {
					walk(p.otherwise, inDoubt)
				} else {
					walk(p.then, inDoubt)
				}
			}
		}
	}
	for _, t := range slices.Concat([]template{w.title, w.result}, w.fields) {
		walk(t, false)
	}
	for _, d := range w.diffs {
		walk(slices.Concat(d.before, d.after), false)
	}
	return currencies
}

func (o *operand) name() string { return strings.Join(o.path, ".") }

func (o *operand) isResult() bool { return o.path != nil && o.path[0] == "result" }

// factSpan is [FactSpan] with the unit of a fact, or of its column.
func (w *Writer) factSpan(in policy.Inputs, name string, value any) Span {
	span := FactSpan(value)
	span.Money = w.Money(in, "facts."+name, value)
	return span
}
