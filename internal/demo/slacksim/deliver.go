package slacksim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// ErrNotAcknowledged is wrapped by the error of an event, click or submission
// that the bot did not acknowledge in time.
var ErrNotAcknowledged = errors.New("the bot did not acknowledge")

// parcel is one attempt to hand something to the bot, by either transport.
type parcel struct {
	kind    string // the Socket Mode envelope's type
	payload json.RawMessage
	retry   int
	reason  string // why the previous attempt failed
}

const (
	eventParcel       = "events_api"
	interactiveParcel = "interactive"
	commandParcel     = "slash_commands"
)

// missed is a failed attempt.
type missed struct {
	reason string // as X-Slack-Retry-Reason spells it
	detail string
	final  bool // the bot asked for no retries
}

func (m *missed) Error() string { return fmt.Sprintf("%v: %s", ErrNotAcknowledged, m.detail) }
func (m *missed) Unwrap() error { return ErrNotAcknowledged }

func timedOut() error { return &missed{reason: "http_timeout", detail: "no answer in time"} }

// attempt delivers p once and returns the body of the acknowledgement.
func (s *Sim) attempt(ctx context.Context, p parcel) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.AckTimeout)
	defer cancel()
	if urls := s.webhook.targets(); len(urls) > 0 {
		return s.webhook.deliver(ctx, urls, p)
	}
	return s.sockets.deliver(ctx, s.newID("envelope-"), p)
}

// receipts reports how each of a batch of events fared.
type receipts struct {
	count    int
	outcomes chan error
}

// send starts delivering events, all at once and so in no particular order.
func (s *Sim) send(events []callback, retry int) receipts {
	r := receipts{len(events), make(chan error, len(events))}
	for _, e := range events {
		if !s.tasks.start(func(ctx context.Context) { s.pursue(ctx, e, retry, r.outcomes) }) {
			r.outcomes <- ErrClosed
		}
	}
	return r
}

// pursue delivers one event until it is acknowledged or the retries run out. It
// reports once: at the end, or before the first pause, so that no caller waits
// out the schedule.
func (s *Sim) pursue(ctx context.Context, e callback, retry int, outcome chan<- error) {
	report := func(err error) {
		if outcome != nil {
			outcome <- err
			outcome = nil
		}
	}
	payload, err := encode(e)
	if err != nil {
		report(err)
		return
	}
	for p := (parcel{eventParcel, payload, retry, "http_timeout"}); ; p.retry++ {
		_, err := s.attempt(ctx, p)
		miss, failed := errors.AsType[*missed](err)
		if !failed || miss.final || p.retry >= len(s.cfg.Retries) {
			report(err)
			return
		}
		p.reason = miss.reason
		if pause := s.cfg.Retries[p.retry]; pause > 0 {
			report(err)
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
		}
	}
}

func (r receipts) wait(ctx context.Context) error {
	var first error
	for range r.count {
		select {
		case err := <-r.outcomes:
			if first == nil {
				first = err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return first
}

// announce makes a change to the workspace, delivers the events that it returns
// and waits for the bot to acknowledge them.
func (s *Sim) announce(ctx context.Context, change func() ([]callback, error)) error {
	s.mu.Lock()
	events, err := change()
	s.touch()
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.send(events, 0).wait(ctx)
}
