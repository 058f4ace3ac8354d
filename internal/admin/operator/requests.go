package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// A Page selects up to Limit items older than the ID Before, if that is set. Limit is positive.
type Page struct {
	Before string `json:"before"`
	Limit  int    `json:"limit"`
	// State selects requests, and Live sessions.
	State approvals.State `json:"state"`
	Live  bool            `json:"live"`
}

// These select requests as a state does.
const (
	Scheduled approvals.State = "scheduled" // approved, and waiting for its time
	Suggested approvals.State = "suggested" // denied, with a suggestion that can be accepted
)

func (p Page) selects(r approvals.Request) bool {
	return p.State == "" || p.State == r.State || p.State == Scheduled && r.Scheduled || p.State == Suggested && r.Offer == approvals.Accept
}

// ListRequests returns everybody's requests, newest first. A plan that is listed stands for its steps.
var ListRequests = read("requests.list", func(ctx context.Context, h Host, in Page) (wire.Requests, error) {
	const batch = 256
	state := cmp.Or(map[approvals.State]approvals.State{Scheduled: approvals.Approved, Suggested: approvals.Denied}[in.State], in.State)
	var list []wire.Request
	err := h.Store.View(ctx, func(tx *store.Tx) error {
		var plan approvals.Request // of the last step
		for page := (approvals.Page{Before: strings.ToUpper(in.Before), Limit: in.Limit}); ; page.Limit = batch {
			found := approvals.Newest(tx, page, state)
			for _, r := range found {
				if page.Before = r.ID; r.Step != nil && r.Step.Plan != plan.ID {
					plan, _ = approvals.GetWithoutSteps(tx, r.Step.Plan)
				}
				if len(list) < in.Limit && in.selects(r) && (r.Step == nil || !in.selects(plan)) {
					list = append(list, wire.Brief(r))
				}
			}
			if len(list) >= in.Limit || len(found) < page.Limit {
				return nil
			}
		}
	})
	return wire.PageOf(list, in.Limit), err
})

// ShowRequest takes an ID or the tail of one.
var ShowRequest = read("requests.show", func(ctx context.Context, h Host, ref string) (shown wire.Request, err error) {
	err = h.Store.View(ctx, func(tx *store.Tx) error {
		r, missing := approvals.Lookup(tx, ref)
		if missing == approvals.AmbiguousID {
			return errors.New("more than one request has an ID that ends with those characters; give more of the ID")
		} else if missing != "" {
			return fmt.Errorf("there is no such request; give the whole ID, or at least its last %d characters", approvals.MinTail)
		}
		shown = wire.Whole(r)
		return nil
	})
	return shown, err
})

// ListSessions returns sessions, newest first.
var ListSessions = read("sessions.list", func(ctx context.Context, h Host, in Page) (list []wire.Session, err error) {
	err = h.Store.View(ctx, func(tx *store.Tx) error {
		for _, s := range session.Summaries(tx, strings.ToUpper(in.Before), in.Limit, in.Live) {
			list = append(list, wire.SessionOf(s, nil))
		}
		return nil
	})
	return list, err
})

// ShowSession takes a whole ID, and returns the session with its history.
var ShowSession = read("sessions.show", func(ctx context.Context, h Host, id string) (shown wire.Session, err error) {
	err = h.Store.View(ctx, func(tx *store.Tx) error {
		s, history, found := session.Transcript(tx, id)
		if !found {
			return errors.New("there is no such session; give its whole ID")
		}
		shown = wire.SessionOf(s, history)
		return nil
	})
	return shown, err
})
