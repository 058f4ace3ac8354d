package console

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

func (v *visit) decide() error {
	d := approvals.Decision{
		Account: v.session.Account, Request: v.id(), Choice: approvals.Choice(v.field("choice")), Route: route,
		Reason: strings.TrimSpace(strings.ReplaceAll(v.field("reason"), "\r\n", "\n")),
		Shown:  true, // the form is at the foot of the whole request

		GrantScope: v.field("scope"), Items: v.ticked(),
	}
	mistake := v.tickMistake(d.Choice)
	if d.Choice == approvals.Suggest && mistake.Refusal == "" {
		if err := v.view(func(tx *store.Tx) { d.Arguments, mistake = v.suggested(tx) }); err != nil {
			return err
		}
	}
	if mistake.Refusal != "" {
		v.keepDraft()
		return v.showRequest(mistake)
	}
	// A click in Slack shows that the account is in use. A sign-in does not.
	locks, err := v.cfg.Approvals.PrepareDecision(v.ctx, &d, v.cfg.Confirm)
	if errors.Is(err, approvals.ErrUnconfirmed) {
		v.cfg.Logger.Warn("cannot check a console decider with Slack", "error", err)
		v.keepDraft()
		return problem{
			Status: http.StatusServiceUnavailable, Title: "Slack is not answering", Link: link{"Back to the request", v.page()},
			Text: "Your decision has not counted, because Slack cannot confirm your account and groups just now. Try again in a minute.",
		}
	} else if err != nil {
		return err
	}
	var ruling approvals.Ruling
	var next string
	err = v.amend(locks, func(tx *store.Tx, s *session) {
		if ruling = v.decideOnce(tx, s, d); ruling.Refusal != "" {
			return
		}
		next = requestPath(d.Request)
		if _, visible := v.find(tx); !visible {
			next = Root // an admin sees a request only while they can act on it
		}
		s.Notice = notice{next, ruling.Message, tx.Now()}
	})
	if err != nil {
		return err
	} else if ruling.Refusal == "" {
		v.dropDraft()
		return v.redirect(next + "?done")
	}
	v.keepDraft() // the way out may be to sign in again
	if ruling.Refusal == approvals.UnknownPerson || ruling.Refusal == approvals.Deactivated {
		v.standing, v.caller.Deactivated = signedIn, ruling.Refusal == approvals.Deactivated
		p := v.lacking(known)
		p.Refusal = ruling.Refusal
		return p
	}
	return v.showRequest(ruling) // which says nothing of a request that they may not see
}

// decideOnce answers a form that has counted already as it did the first time.
func (v *visit) decideOnce(tx *store.Tx, s *session, d approvals.Decision) approvals.Ruling {
	key := v.submissionKey(slices.Sorted(maps.Keys(v.r.PostForm))...)
	if first, repeated := s.submitted(key); repeated && v.addsNothing(tx, d, first) {
		return approvals.Ruling{Message: first.About}
	}
	if d.Choice.Approves() || d.Choice == approvals.Suggest { // which may come to count as an approval
		d.SignedIn = s.StepUp.provedFor(d.Request)
	}
	ruling := v.cfg.Approvals.Decide(tx, d)
	if ruling.Refusal == "" {
		s.remember(submission{Key: key, Time: tx.Now(), About: ruling.Message})
		if !d.SignedIn.IsZero() {
			s.StepUp = stepUp{}
		}
	}
	return ruling
}

// addsNothing is false of a repeat that could count, such as an approval that an edit asks for again.
func (v *visit) addsNothing(tx *store.Tx, d approvals.Decision, first submission) bool {
	switch d.Choice {
	case approvals.Ask:
		return first.recent(tx.Now())
	case approvals.Undo: // it is offered again if nothing came of it, but then with another revision
		return true
	}
	switch v.cfg.Approvals.Check(tx, d).Refusal {
	case approvals.AlreadyVoted, approvals.AlreadySettled, approvals.NoGrant, approvals.NotOffered:
		return true
	}
	return false
}

func statusOf(refusal approvals.Refusal) int {
	switch refusal {
	case "":
		return http.StatusOK
	case approvals.Malformed, approvals.ReasonRequired, approvals.BadValues:
		return http.StatusUnprocessableEntity
	case approvals.AlreadySettled, approvals.AlreadyVoted, approvals.DefinitionChanged, approvals.NoGrant, approvals.RolesUnknown, approvals.TooManyQuestions,
		approvals.NotOffered, approvals.NotProposed, approvals.PartOfPlan:
		return http.StatusConflict
	}
	return http.StatusForbidden
}
