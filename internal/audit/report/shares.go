package report

import "slices"

// A Share is one part of the cards, as people are shown it.
type Share struct {
	Name           string
	Cards, Percent int
}

// Shares always returns the same parts in the same order. They add up to 100%, if there are cards.
func (o Outcomes) Shares() []Share {
	names := []string{"approved", "partly", "denied", "expired", "other", "open"}
	counts := []int{o.Approved, o.PartlyApproved, o.Denied, o.Expired, o.Cancelled + o.Stale + o.Undeliverable, o.Open}
	var shares []Share
	for i, percent := range percentages(counts) {
		shares = append(shares, Share{names[i], counts[i], percent})
	}
	return shares
}

// percentages rounds by largest remainder, so that they add up to 100.
func percentages(counts []int) []int {
	percents, order := make([]int, len(counts)), make([]int, len(counts))
	all, left := 0, 100
	for _, n := range counts {
		all += n
	}
	if all == 0 {
		return percents
	}
	for i, n := range counts {
		percents[i], order[i] = n*100/all, i
		left -= percents[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return counts[b]*100%all - counts[a]*100%all })
	for _, i := range order[:left] {
		percents[i]++
	}
	return percents
}
