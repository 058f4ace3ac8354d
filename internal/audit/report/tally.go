package report

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A tally adds up the requests of one scope.
type tally struct {
	Figures
	times     map[Seconds]int // cards by their time to decide
	decisions map[string]int  // by person
}

func (t *tally) addCard(proposed time.Time, requests []*request) {
	var deciders []string
	var last time.Time
	for _, q := range requests {
		for _, name := range q.deciders {
			deciders = withName(deciders, name)
		}
		if q.decided.After(last) {
			last = q.decided
		}
	}
	for _, name := range deciders {
		t.decisions[name]++
	}
	t.Cards++
	if decided := t.count(requests); decided && !last.IsZero() {
		t.times[roundDown(last.Sub(proposed))]++
	}
}

func (t *tally) figures() Figures {
	f := t.Figures
	if len(t.times) == 0 {
		return f
	}
	f.Time = &Times{Median: t.percentile(50), P90: t.percentile(90)}
	for i, from := range bandStarts {
		band := Band{From: from}
		for took, cards := range t.times {
			if took >= from && (i == len(bandStarts)-1 || took < bandStarts[i+1]) {
				band.Cards += cards
			}
		}
		f.Time.Cards, f.Time.Bands = f.Time.Cards+band.Cards, append(f.Time.Bands, band)
	}
	return f
}

func (t *tally) percentile(p int) (took Seconds) {
	all, seen := 0, 0
	for _, cards := range t.times {
		all += cards
	}
	for _, took = range slices.Sorted(maps.Keys(t.times)) {
		if seen += t.times[took]; seen*100 >= all*p {
			break
		}
	}
	return took
}

func (t *tally) approvers() (approvers []Approver) {
	for name, decisions := range t.decisions {
		approvers = append(approvers, Approver{Name: name, Decisions: decisions})
	}
	slices.SortFunc(approvers, func(a, b Approver) int { return cmp.Or(b.Decisions-a.Decisions, cmp.Compare(a.Name, b.Name)) })
	var counts []int
	for _, a := range approvers {
		counts = append(counts, a.Decisions)
	}
	for i, percent := range percentages(counts) {
		approvers[i].Percent = percent
	}
	return approvers
}
