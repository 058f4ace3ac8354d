package console

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/report"
	"github.com/countersign-dev/countersign/store"
)

// reportBudget is how many records one page may read.
const reportBudget = 100_000

// A reportPeriod is so many days in UTC, with today as the last. Zero is the whole log.
type reportPeriod struct {
	Name, Label string
	days        int
}

var reportPeriods = []reportPeriod{{"7d", "7 days", 7}, {"30d", "30 days", 30}, {"90d", "90 days", 90}, {"all", "All", 0}}

// A reportCounter keeps the report from costing the server much, however often it is opened.
// All visitors and periods share one count, which a page only carries on. So an intact log
// is read once a day, by one page at a time, and only while someone is waiting for it.
type reportCounter struct {
	budget int
	// turn is a lock on the rest, which a visitor who leaves stops waiting for.
	turn    chan struct{}
	day     time.Time
	counter *report.Counter
}

func newReportCounter() *reportCounter {
	return &reportCounter{budget: reportBudget, turn: make(chan struct{}, 1)}
}

// advance returns the report of one of reportPeriods. Until done, it has only its Records.
func (c *reportCounter) advance(ctx context.Context, s *store.Store, period int) (r report.Report, done bool, err error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return r, false, ctx.Err()
	}
	if today := s.Now().UTC().Truncate(24 * time.Hour); c.counter == nil || !today.Equal(c.day) {
		starts := make([]time.Time, len(reportPeriods))
		for i, p := range reportPeriods {
			if p.days > 0 {
				starts[i] = today.AddDate(0, 0, 1-p.days)
			}
		}
		c.day, c.counter = today, report.NewCounter(starts...)
	}
	if done, err = c.counter.Read(ctx, s, c.budget); done {
		return c.counter.Report(period), true, nil
	}
	r.Records = c.counter.Records()
	if err != nil && ctx.Err() == nil {
		c.counter = nil // after a failover, the log may no longer lead on from what was counted
	}
	return r, false, err
}
