package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

func (c *call) listActions() error {
	var list wire.Actions
	for _, a := range c.cfg.Sessions.Offered(c.outsider()) {
		list.Actions = append(list.Actions, wire.Action{Name: a.Name(), Description: a.Description(), Arguments: a.Schema(), Redeem: a.HandsOver(), Alone: a.Alone()})
	}
	return reply(c.w, http.StatusOK, list)
}

func (c *call) errand(ctx context.Context, id string) (e session.Errand, err error) {
	err = c.view(ctx, func(tx *store.Tx) error {
		var own bool
		if e, own = c.outsider().Errand(tx, id); !own {
			return errNoRequest
		}
		e = c.forOwner(tx, e)
		return nil
	})
	return e, err
}

// withdraw is safe to repeat. Of a plan it ends all that has not begun.
func (c *call) withdraw(ctx context.Context, id string) (session.Errand, error) {
	if err := c.cfg.Sessions.Withdraw(ctx, c.outsider(), id); err != nil {
		return session.Errand{}, err
	}
	e, err := c.errand(ctx, id)
	cancelled := func(r approvals.Request) bool { return r.State == approvals.Cancelled }
	switch {
	case err != nil:
	case e.Undoes():
		err = problem(http.StatusForbidden, string(approvals.NotRequester), "A person proposed request %s as an undo, so only people can stop it.", e.ID)
	case e.Step != nil:
		err = problem(http.StatusConflict, string(approvals.PartOfPlan), "Request %s is step %d of a plan. Withdraw the plan: %s", e.ID, e.Step.Number, e.Step.Plan)
	case !cancelled(e.Request) && !slices.ContainsFunc(slices.Concat(e.Items...), cancelled):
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
	signed, err := c.cfg.Approvals.Redeem(ctx, e.ID, func(tx *store.Tx) error {
		if err := c.valid(tx); err != nil || c.ownerReads(tx, e.Labels) {
			return err
		}
		return problem(http.StatusForbidden, string(approvals.NotReader), "Nothing was redeemed. The request has a label, and the agent's owner is no longer among its readers.")
	})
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
	} else if e.Scheduled {
		return problem(http.StatusConflict, "not_redeemable", "Request %s is approved, and can be redeemed from %s on.", e.ID, e.RunsAt.UTC().Format(time.RFC3339))
	}
	return problem(http.StatusConflict, "not_redeemable", "%s", strings.TrimSpace(fmt.Sprintf("Request %s is %s. %s", e.ID, e.State, e.Reason)))
}
