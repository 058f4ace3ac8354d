package report

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// Make reads the whole log and checks its chain. Even a short period needs all of it, since
// a rule's text is recorded only when it is first used.
func Make(ctx context.Context, s *store.Store, since time.Time) (Report, error) {
	c := NewCounter(since)
	if _, err := c.Read(ctx, s, math.MaxInt); err != nil {
		return Report{}, err
	}
	return c.Report(0), nil
}

// A Counter reads each record once, for the reports of several periods. It is not safe for
// concurrent use.
type Counter struct {
	periods    []period
	last       store.LogEntry
	unreadable int
	rules      ruleBook
	// These hold only what has not ended, by ID.
	cards    map[string]*card
	requests map[string]*request
}

// NewCounter takes the time at which each period begins.
func NewCounter(since ...time.Time) *Counter {
	c := &Counter{rules: newRuleBook(), cards: map[string]*card{}, requests: map[string]*request{}}
	for _, start := range since {
		c.periods = append(c.periods, period{start, map[scope]*tally{}})
	}
	return c
}

var errLimit = errors.New("enough records for now")

// Read goes on from where it last stopped, for at most limit records. It reports whether it
// reached the end of the log.
func (c *Counter) Read(ctx context.Context, s *store.Store, limit int) (done bool, err error) {
	err = s.ReadLogAfter(ctx, c.last, func(entry store.LogEntry) error {
		if limit--; limit < 0 {
			return errLimit
		}
		if r, ok := parse(entry.Data); ok {
			c.add(r)
		} else {
			c.unreadable++
		}
		c.last = store.LogEntry{Seq: entry.Seq, Hash: entry.Hash}
		return nil
	})
	if errors.Is(err, errLimit) {
		return false, nil
	}
	return err == nil, err
}

// Records returns how many have been read.
func (c *Counter) Records() uint64 { return c.last.Seq }

// Report returns the report of the period with this index, as far as the log has been read.
func (c *Counter) Report(index int) Report {
	p := c.periods[index].clone()
	for _, open := range c.cards {
		p.addCard(open)
	}
	report := p.report(c.rules)
	report.Records, report.Unreadable = c.last.Seq, c.unreadable
	return report
}

func (c *Counter) add(r record) {
	id := cmp.Or(r.Plan, r.Request) // of the card
	switch q := c.requests[r.Request]; {
	case r.Action == approvals.PlanAction: // its steps' records say all that its own do
	case r.Event == event.Policy:
		c.rules.define(r)
	case r.Event == event.Allowed:
		used := c.rules.use(r)
		for _, p := range c.periods {
			p.addWithoutCard(r.Time, used, r.Grant != "")
		}
	case r.Event == event.Proposed:
		if c.cards[id] == nil {
			c.cards[id] = &card{proposed: r.Time}
		}
		q = &request{card: c.cards[id], rule: c.rules.use(r)}
		if len(r.Needs) == 1 {
			q.seats = r.Needs[0].Count
		}
		c.requests[r.Request], q.card.requests = q, append(q.card.requests, q)
	case q != nil:
		if q.follow(r, c.rules); q.end == "" {
			return
		}
		if delete(c.requests, r.Request); q.card.ended() {
			delete(c.cards, id)
			for _, p := range c.periods {
				p.addCard(q.card)
			}
		}
	}
}
