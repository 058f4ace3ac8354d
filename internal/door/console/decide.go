package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

func (v *visit) decide() error {
	d := approvals.Decision{
		Account: v.session.Account, Request: v.id(), Choice: approvals.Choice(v.field("choice")), Route: route,
		Reason: strings.TrimSpace(strings.ReplaceAll(v.field("reason"), "\r\n", "\n")),
		Shown:  true, // the form is at the foot of the whole request
	}
	// A click in Slack shows that the account is in use. A sign-in does not.
	locks, err := v.cfg.Approvals.PrepareDecision(v.ctx, &d, v.cfg.Confirm)
	if errors.Is(err, approvals.ErrUnconfirmed) {
		v.cfg.Logger.Warn("cannot check a console decider with Slack", "error", err)
		return problem{
			Status: http.StatusServiceUnavailable, Title: "Slack is not answering",
			Text: "Your decision has not counted, because Slack cannot confirm your account and groups just now. Go back and try again in a minute.",
		}
	} else if err != nil {
		return err
	}
	var ruling approvals.Ruling
	next := requestPath(d.Request)
	err = v.amend(locks, func(tx *store.Tx, s *session) {
		if d.Choice.Approves() {
			d.SignedIn = s.StepUp.provedFor(d.Request)
		}
		if ruling = v.cfg.Approvals.Decide(tx, d); ruling.Refusal != "" {
			return
		}
		if !d.SignedIn.IsZero() {
			s.StepUp = stepUp{}
		}
		if _, visible := v.find(tx); !visible {
			next = Root // an admin sees a request only while they can act on it
		}
		s.Notice = notice{next, ruling.Message, tx.Now()}
	})
	switch {
	case err != nil:
		return err
	case ruling.Refusal == "":
		return v.redirect(next + "?done")
	case ruling.Refusal == approvals.UnknownPerson, ruling.Refusal == approvals.Deactivated:
		v.standing, v.caller.Deactivated = signedIn, ruling.Refusal == approvals.Deactivated
		p := v.lacking()
		p.Refusal = ruling.Refusal
		return p
	}
	return v.showRequest(ruling) // which says nothing of a request that they may not see
}

func statusOf(refusal approvals.Refusal) int {
	switch refusal {
	case "":
		return http.StatusOK
	case approvals.Malformed, approvals.ReasonRequired:
		return http.StatusUnprocessableEntity
	case approvals.AlreadySettled, approvals.AlreadyVoted, approvals.DefinitionChanged, approvals.NoGrant, approvals.RolesUnknown, approvals.TooManyQuestions:
		return http.StatusConflict
	}
	return http.StatusForbidden
}
