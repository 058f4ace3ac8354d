package approvals

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

const (
	// farAbove is how many times the median an amount must be to count as large.
	farAbove = 5
	// maxLargeNamed is how many currencies a title names a large amount in.
	maxLargeNamed = 3
)

// A largeAmount is far above the usual one among those that it was compared with.
type largeAmount struct {
	stepAmount
	usual stepAmount
	among int
}

// largeOnes are sorted with the largest first.
type largeOnes []largeAmount

// largeAmounts compares each amount with its like, and then with all of the plan's, so that
// a large one cannot hide by being the only step of its action.
func largeAmounts(actions [][]*record) (large largeOnes) {
	var all []stepAmount
	for _, like := range actions {
		main, _ := amountsOf(like)
		all = append(all, main...)
		for _, value := range moreslices.GroupBy(main, stepAmount.path) {
			for _, same := range moreslices.GroupBy(value, stepAmount.unit) {
				large = append(large, aboveTheMedian(same)...)
			}
		}
	}
	for _, same := range moreslices.GroupBy(all, stepAmount.unit) {
		// If they are many, one action is just dearer than another.
		if found := aboveTheMedian(same); len(found)*4 <= len(same) {
			large = append(large, found...)
		}
	}
	// By size and not by how far above: 5 cents among single cents must not come first.
	slices.SortStableFunc(large, func(a, b largeAmount) int { return b.wholeUnits().Cmp(a.wholeUnits()) })
	return large
}

func (a stepAmount) wholeUnits() *big.Rat {
	return new(big.Rat).SetFrac(a.Size(), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(a.Digits)), nil))
}

// aboveTheMedian goes by the median, which a few more large amounts cannot raise.
func aboveTheMedian(same []stepAmount) (large []largeAmount) {
	if len(same) < 3 {
		return nil
	}
	usual := slices.SortedStableFunc(slices.Values(same), bySize)[(len(same)-1)/2]
	least := new(big.Int).Mul(usual.Size(), big.NewInt(farAbove))
	for _, a := range same {
		if a.Minor != 0 && a.Size().Cmp(least) >= 0 {
			large = append(large, largeAmount{a, usual, len(same)})
		}
	}
	return large
}

func (l largeOnes) steps() (steps []*record) {
	for _, a := range l {
		steps = union(steps, []*record{a.step})
	}
	return steps
}

// tops returns the largest of each currency, since the server knows no rates. The one that is
// hidden among the most steps comes first.
func (l largeOnes) tops() []largeAmount {
	tops := mapSlice(moreslices.GroupBy(l, largeAmount.unit), func(same []largeAmount) largeAmount { return same[0] })
	slices.SortStableFunc(tops, func(a, b largeAmount) int { return b.among - a.among })
	return tops
}

// headline opens the plan's title.
func (l largeOnes) headline() string {
	switch steps, tops := l.steps(), l.tops(); {
	case len(steps) == 0:
		return ""
	case len(steps) == 1:
		return fmt.Sprintf("⚠ %s in item %d. ", l[0], l[0].step.Place.Item)
	case len(tops) == 1:
		return fmt.Sprintf("⚠ %s in item %d, one of %d large amounts. ", l[0], l[0].step.Place.Item, len(steps))
	default:
		return "⚠ Large amounts, such as " + strings.Join(mapSlice(tops[:min(len(tops), maxLargeNamed)], largeAmount.String), " and ") + ". "
	}
}

func (l largeOnes) findings() (found []finding) {
	for _, top := range l.tops() {
		same := largeOnes(filter(l, func(a largeAmount) bool { return a.Unit == top.Unit }))
		f := finding{steps: same.steps()}
		if len(l.steps()) > 1 {
			f.words = []Span{serverSpan(fmt.Sprintf("item %d has ", top.step.Place.Item))}
		}
		f.words = append(f.words, dataSpan(top.String()), serverSpan(", where "), dataSpan(top.usual.String()), serverSpan(" is usual"))
		found = append(found, f)
	}
	return found
}
