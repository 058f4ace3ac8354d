package operator

import (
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

// ListRequests returns everybody's requests, newest first.
var ListRequests = read("requests.list", func(ctx context.Context, h Host, in Page) (wire.Requests, error) {
	var list []wire.Request
	err := h.Store.View(ctx, func(tx *store.Tx) error {
		for _, r := range approvals.Newest(tx, approvals.Page{Before: strings.ToUpper(in.Before), Limit: in.Limit}, in.State) {
			list = append(list, wire.Brief(r))
		}
		return nil
	})
	return wire.PageOf(list, in.Limit), err
})

// ShowRequest takes an ID or the tail of one.
var ShowRequest = read("requests.show", func(ctx context.Context, h Host, ref string) (shown wire.Request, err error) {
	err = h.Store.View(ctx, func(tx *store.Tx) error {
		r, missing := approvals.Lookup(tx, ref)
		if missing == approvals.AmbiguousID {
			return errors.New("more than one request ends that way; give more of the ID")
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
