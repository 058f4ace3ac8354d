package audit

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/store"
)

const (
	searchStep = 500
	// searchBudget is how many records one page may read, so that a rare match in a
	// large log costs a web request no more than a common one.
	searchBudget = 100 * searchStep
	// disorder is how far the records' times are trusted to follow their order.
	// Replicas' clocks differ, and a clock can be set back.
	disorder = 24 * time.Hour
)

// A Query asks for one page of a search.
type Query struct {
	Filter
	// Before is the last page's Next, or zero for the first page.
	Before uint64
	// Limit is at least 1.
	Limit int
	// Visible, if set, hides records from this reader before they are counted.
	Visible func(Record) bool
}

// A Page holds records, newest first. It may be short or empty and still have a Next.
type Page struct {
	Records []Record
	// Next is zero once there is nothing older to read.
	Next uint64
}

// Search reads the log backwards. Records added meanwhile move no later page.
func Search(ctx context.Context, s *store.Store, q Query) (page Page, err error) {
	if page.Next = q.Before; page.Next == 0 && !q.Until.IsZero() {
		if page.Next, err = firstAfter(ctx, s, q.Until.Add(disorder)); err != nil {
			return Page{}, err
		}
	}
	for read := 0; read < searchBudget; read += searchStep {
		entries, err := s.LogBefore(ctx, page.Next, searchStep)
		if err != nil || len(entries) == 0 {
			return Page{Records: page.Records}, err
		}
		for _, entry := range entries {
			r := parse(entry)
			if !r.Time.IsZero() && r.Time.Add(disorder).Before(q.Since) {
				return Page{Records: page.Records}, nil
			}
			if q.Match(r) && (q.Visible == nil || q.Visible(r)) {
				if len(page.Records) >= max(q.Limit, 1) {
					return page, nil
				}
				page.Records = append(page.Records, r)
			}
			page.Next = r.Seq
		}
	}
	return page, nil
}

// firstAfter bisects the log for the number of the first record later than t.
func firstAfter(ctx context.Context, s *store.Store, t time.Time) (uint64, error) {
	newest, err := s.LogBefore(ctx, 0, 1)
	if err != nil || len(newest) == 0 {
		return 0, err
	}
	low, high := uint64(1), newest[0].Seq+1
	for low < high {
		middle := low + (high-low)/2
		found, err := s.LogBefore(ctx, middle+1, 1)
		if err != nil {
			return 0, err
		}
		if len(found) == 1 && parse(found[0]).Time.After(t) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, nil
}
