package api

import (
	"cmp"
	"net/http"

	"github.com/oklog/ulid/v2"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/store"
)

// find returns a request as the token's holder may see it.
func (c *call) find(id string) (found wire.Request, err error) {
	ctx := c.r.Context()
	if c.agent() {
		e, err := c.errand(ctx, id)
		return wire.ForAgent(e), err
	}
	if err := c.vet(ctx, false, c.token.Account); err != nil {
		return found, err
	}
	err = c.view(ctx, func(tx *store.Tx) error {
		r, visible := c.cfg.Approvals.Show(tx, c.token.Account, id)
		if !visible {
			return errNoRequest
		}
		found = wire.Whole(r)
		return nil
	})
	return found, err
}

func (c *call) read() error {
	r, err := c.find(c.ref())
	if err != nil {
		return err
	}
	return reply(c.w, http.StatusOK, r)
}

func (c *call) wait() error {
	deadline, err := c.deadline(30)
	if err != nil {
		return err
	}
	r, err := c.find(c.ref())
	if err == nil && r.Waiting {
		c.await(c.r.Context(), r.ID, deadline)
		r, err = c.find(r.ID)
	}
	if err != nil {
		return err
	}
	return reply(c.w, http.StatusOK, r)
}

var personalLists = map[string]func(*approvals.Service, *store.Tx, identity.Account, approvals.Page) []approvals.Request{
	"waiting": (*approvals.Service).Waiting, "involved": (*approvals.Service).Involving, "grants": (*approvals.Service).Revocable,
}

func (c *call) list() (err error) {
	ctx, page := c.r.Context(), approvals.Page{Before: ref(c.query.Get("before"))}
	if page.Limit, err = c.number("limit", 50, 1, 200); err != nil {
		return err
	}
	personal := personalLists[cmp.Or(c.query.Get("list"), "waiting")]
	switch {
	case c.query.Has("before") && len(page.Before) != ulid.EncodedSize:
		return badParameter("before must be a whole request ID, such as the value of next.")
	case c.agent() && c.query.Has("list"):
		return badParameter("An agent token has one list, of its own requests. Leave list out.")
	case personal == nil:
		return badParameter("list must be waiting, involved or grants.")
	case !c.agent():
		if err := c.vet(ctx, false, c.token.Account); err != nil {
			return err
		}
	}
	var found []wire.Request
	err = c.view(ctx, func(tx *store.Tx) error {
		if c.agent() {
			for _, e := range c.outsider().Errands(tx, page) {
				e.Result = nil // a page of results could be megabytes
				found = append(found, wire.ForAgent(c.forOwner(tx, e)))
			}
			return nil
		}
		for _, r := range personal(c.cfg.Approvals, tx, c.token.Account, page) {
			found = append(found, wire.Brief(r))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return reply(c.w, http.StatusOK, wire.PageOf(found, page.Limit))
}
