package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const maxMessage = 4000 // characters

var keyPattern = regexp.MustCompile(`^[ -~]{1,255}$`)

func (c *call) listActions() error {
	var list wire.Actions
	for _, a := range c.cfg.Sessions.Offered(c.outsider()) {
		list.Actions = append(list.Actions, wire.Action{Name: a.Name(), Description: a.Description(), Arguments: a.Schema(), Redeem: a.HandsOver()})
	}
	return reply(c.w, http.StatusOK, list)
}

func (c *call) propose() error {
	deadline, err := c.deadline(0)
	if err != nil {
		return err
	}
	if keys := c.r.Header.Values("Idempotency-Key"); len(keys) > 1 || len(keys) == 1 && !keyPattern.MatchString(keys[0]) {
		return badParameter("Send one Idempotency-Key, of 1 to 255 printable ASCII characters.")
	}
	p, err := body[wire.Proposal](c)
	switch {
	case err != nil:
		return err
	case p.Action == "":
		return problem(http.StatusBadRequest, "invalid_body", `The field "action" is missing.`)
	case utf8.RuneCountInString(p.Message) > maxMessage:
		return problem(http.StatusUnprocessableEntity, "message_too_long", "A message can be at most %d characters long.", maxMessage)
	}
	if p.Conversation, err = conversationNamed(p.Conversation); err != nil {
		return err
	}
	ctx := c.r.Context()
	e, earlier, err := c.submit(ctx, session.Call{
		Conversation: p.Conversation, Action: p.Action, Arguments: p.Arguments, Words: p.Message, Key: c.r.Header.Get("Idempotency-Key"),
	})
	if err != nil {
		return err
	}
	if c.query.Has("timeout") {
		c.await(ctx, e.ID, deadline)
		if e, err = c.errand(ctx, e.ID); err != nil {
			return err
		}
	}
	c.w.Header().Set("Location", "/v1/requests/"+e.ID)
	if earlier {
		return reply(c.w, http.StatusOK, wire.ForAgent(e))
	}
	return reply(c.w, http.StatusCreated, wire.ForAgent(e))
}

// submit is where both doors propose.
func (c *call) submit(ctx context.Context, proposal session.Call) (e session.Errand, earlier bool, err error) {
	if len(proposal.Arguments) == 0 || string(proposal.Arguments) == "null" {
		proposal.Arguments = []byte("{}")
	}
	var accounts []identity.Account
	err = c.view(ctx, func(tx *store.Tx) error { accounts = c.cfg.Directory().Accounts(tx, c.token.Owner.Name); return nil })
	if err == nil {
		err = c.vet(ctx, false, accounts...)
	}
	if err != nil {
		return e, false, err
	}
	return c.cfg.Sessions.Propose(ctx, c.outsider(), proposal)
}

func (c *call) errand(ctx context.Context, id string) (e session.Errand, err error) {
	err = c.view(ctx, func(tx *store.Tx) error {
		var own bool
		if e, own = c.outsider().Errand(tx, id); !own {
			return errNoRequest
		}
		return nil
	})
	return e, err
}

// withdraw is safe to repeat.
func (c *call) withdraw(ctx context.Context, id string) (session.Errand, error) {
	if err := c.cfg.Sessions.Withdraw(ctx, c.outsider(), id); err != nil {
		return session.Errand{}, err
	}
	e, err := c.errand(ctx, id)
	if err == nil && e.State != approvals.Cancelled {
		err = problem(http.StatusConflict, string(approvals.AlreadySettled), "Request %s is already %s, so it cannot be cancelled.", e.ID, e.State)
	}
	return e, err
}

func (c *call) redeem() error {
	ctx := c.r.Context()
	e, err := c.errand(ctx, c.ref())
	if err != nil {
		return err
	}
	signed, err := c.cfg.Approvals.Redeem(ctx, e.ID, c.valid)
	switch {
	case err == nil:
		// The token exists nowhere else, so nothing that could fail comes before the answer.
		e.State = approvals.Redeemed
		return reply(c.w, http.StatusOK, wire.Redemption{Token: signed, Request: wire.ForAgent(e)})
	case errors.Is(err, approvals.ErrPaused):
		return problem(http.StatusConflict, "paused", "An admin has paused this action. Redeem it once they have resumed it.")
	case errors.Is(err, approvals.ErrFactsUnread):
		return problem(http.StatusServiceUnavailable, "unavailable", "The facts, or the approvers' accounts, could not be read just now. Nothing was redeemed; try again.")
	case !errors.Is(err, approvals.ErrNotRedeemable):
		return err
	case !e.HandsOver:
		return problem(http.StatusConflict, "not_redeemable", "The server runs this action itself, so there is nothing to redeem.")
	}
	if e, err = c.errand(ctx, e.ID); err != nil {
		return err
	} else if e.State == approvals.Redeemed {
		return problem(http.StatusConflict, "already_redeemed", "Request %s has been redeemed, and its token is given only once.", e.ID)
	}
	return problem(http.StatusConflict, "not_redeemable", "%s", strings.TrimSpace(fmt.Sprintf("Request %s is %s. %s", e.ID, e.State, e.Reason)))
}
