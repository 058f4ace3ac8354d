package api

import (
	"errors"
	"net/http"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/store"
)

// route is the door's name in the audit log. The command line is a client like any other.
const route = "api"

func (c *call) decide() error {
	d, err := body[wire.Decision](c)
	// Whoever sends these with an approval believes that they approve less than they would.
	switch {
	case err != nil:
		return err
	case d.Items != "" && d.Choice != approvals.LeaveOut:
		return problem(http.StatusBadRequest, "invalid_body", `Nothing was decided: "items" goes only with the choice %s.`, approvals.LeaveOut)
	case d.Arguments != nil && d.Choice != approvals.Suggest:
		return problem(http.StatusBadRequest, "invalid_body", `Nothing was decided: "arguments" goes only with the choice %s.`, approvals.Suggest)
	}
	ruling, err := c.put(d)
	if err != nil {
		return err
	}
	return reply(c.w, http.StatusOK, ruling)
}

func (c *call) cancel() error {
	if c.agent() {
		e, err := c.withdraw(c.r.Context(), c.ref())
		if err != nil {
			return err
		}
		return reply(c.w, http.StatusOK, wire.ForAgent(e))
	}
	if _, err := c.put(wire.Decision{Choice: approvals.Cancel}); err != nil {
		return err
	}
	var r approvals.Request
	err := c.view(c.r.Context(), func(tx *store.Tx) error {
		// The cancel counted, so it is their own request.
		if r, _ = approvals.Lookup(tx, c.ref()); !c.cfg.Approvals.Reads(tx, c.token.Account, r.Labels) {
			r = withheld(r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return reply(c.w, http.StatusOK, wire.Whole(r))
}

// put hands a person's decision to [approvals.Service.Decide]. It never sets SignedIn: a
// token says nothing of who holds it now.
func (c *call) put(d wire.Decision) (answer wire.Ruling, err error) {
	ctx, id, account := c.r.Context(), c.ref(), c.token.Account
	decision := approvals.Decision{
		Account: account, Request: id, Choice: d.Choice, Reason: d.Reason, Items: d.Items, Arguments: string(d.Arguments), Route: route, Shown: d.Digest != "",
	}
	locks, err := c.cfg.Approvals.PrepareDecision(ctx, &decision, c.cfg.Confirm)
	if errors.Is(err, approvals.ErrUnconfirmed) {
		c.cfg.Logger.Warn("cannot ask Slack about a decider", "account", account, "error", err)
		return answer, problem(http.StatusServiceUnavailable, "unavailable", "Slack could not confirm that your account is active, so nothing was decided. Try again.")
	} else if err != nil {
		return answer, err
	}
	var ruling approvals.Ruling
	err = c.cfg.Store.Update(ctx, append(locks, store.Lock("api/"+c.token.ID)), func(tx *store.Tx) error {
		if err := c.valid(tx); err != nil {
			return err
		}
		// Whoever cannot see a request cannot approve it either, and Decide tells them why.
		r, visible := c.cfg.Approvals.Show(tx, account, id)
		decision.Shown = visible && d.Digest == wire.Digest(r)
		if visible && d.Digest != "" && !decision.Shown {
			return problem(http.StatusConflict, "digest_mismatch", "That digest is not request %s's. Read it again.", r.ID)
		}
		ruling = c.cfg.Approvals.Decide(tx, decision)
		answer = wire.Ruling{Message: ruling.Message}
		if r, visible := c.cfg.Approvals.Show(tx, account, id); visible {
			answer.Request = new(wire.Whole(r))
		}
		return nil
	})
	if err == nil && ruling.Refusal != "" {
		err = problem(refusalStatus(ruling.Refusal), string(ruling.Refusal), "%s", ruling.Message)
	}
	return answer, err
}
