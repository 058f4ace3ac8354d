package console

import (
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// maxClockSkew is how far the provider's clock may be from ours.
const maxClockSkew = 15 * time.Second

// A stepUp is a fresh sign-in for one request: first awaited, then proved, then used.
type stepUp struct {
	Request string    `json:"request"`
	State   string    `json:"state,omitempty"` // of the flow that is awaited
	Began   time.Time `json:"began"`
	At      time.Time `json:"at,omitzero"`
}

// provedFor returns when the person signed in for this request, if they have.
func (s stepUp) provedFor(request string) time.Time {
	if s.Request != request {
		return time.Time{}
	}
	return s.At
}

// An auditEntry shares its field names with those that approvals writes.
type auditEntry struct {
	Time     time.Time        `json:"time"`
	Event    event.Name       `json:"event"`
	Request  string           `json:"request,omitempty"`
	Person   string           `json:"person,omitempty"`
	Account  identity.Account `json:"account"`
	Route    string           `json:"route"`
	SignedIn time.Time        `json:"signed_in,omitzero"`
	Other    identity.Account `json:"signed_in_as,omitempty"`
	Reason   string           `json:"reason,omitempty"`
}

func (v *visit) writeAudit(tx *store.Tx, entry auditEntry) {
	entry.Time, entry.Person, entry.Account, entry.Route = tx.Now(), v.caller.Person.Name, v.session.Account, route
	store.Log(tx, entry)
}

func (v *visit) stepUp() error {
	v.keepDraft()
	if mistake := v.tickMistake(approvals.Approve); mistake.Refusal != "" {
		return v.showRequest(mistake)
	}
	var (
		r      approvals.Request
		found  bool
		ruling approvals.Ruling
	)
	err := v.view(func(tx *store.Tx) {
		r, found = v.find(tx)
		ruling = v.cfg.Approvals.Check(tx, approvals.Decision{Account: v.session.Account, Request: r.ID, Choice: approvals.Approve, Shown: true})
	})
	switch {
	case err != nil:
		return err
	case !found:
		return noSuchRequest
	case !r.NeedsSignIn:
		return badInput("This request does not need a fresh sign-in.")
	case ruling.Refusal != approvals.SignInRequired:
		return v.showRequest(ruling)
	}
	f := newFlow(requestPath(r.ID))
	f.stepUp = true
	address, err := v.beginFlow(f, oauth2.SetAuthURLParam("prompt", "login"), oauth2.SetAuthURLParam("max_age", "0"))
	if err != nil {
		return err
	}
	err = v.amend(nil, func(tx *store.Tx, s *session) { s.StepUp = stepUp{Request: r.ID, State: f.state(), Began: tx.Now()} })
	if err != nil {
		return err
	}
	// Not a redirect: a browser holds those to form-action, wherever the provider goes on to.
	v.w.Header().Set("Refresh", "0; url="+address)
	return problem{Status: http.StatusOK, Title: "Signing in again", Text: "Your identity provider will ask who you are. Then you come back to confirm.", Link: link{"Continue", address}}
}

func (v *visit) finishStepUp(f flow, p verifiedSignIn) error {
	const unasked = "This sign-in is not the one that was last asked for. Open the request and start again."
	if v.standing == anyone {
		return v.refusedSignIn(f, unasked)
	}
	var why string
	err := v.amend([]store.Lock{identity.Lock}, func(tx *store.Tx, s *session) {
		asked := s.StepUp
		if asked.State != f.state() || tx.Now().Sub(asked.Began) > flowLife {
			why = unasked
			return
		}
		entry := auditEntry{Event: event.SteppedUp, Request: asked.Request, SignedIn: p.At}
		if p.account() != s.Account {
			why, entry.Other = "You signed in as someone else. The person who approves must be the one who signs in again: "+v.login.Email+".", p.account()
		} else if why = whyNotFresh(p.At, asked.Began, s.Proved, tx.Now()); why == "" {
			// Only now may the token renew groups: it may have expired, as Entra ID's does.
			s.GroupsOmitted = p.GroupsOmitted
			why = string(v.Directory.SignIn(tx, p.Claims))
		}
		if why == "" {
			s.StepUp, s.Proved = stepUp{Request: asked.Request, Began: asked.Began, At: p.At}, p.At
		} else {
			s.StepUp, entry.Event, entry.Reason = stepUp{}, event.StepUpRefused, why
		}
		v.writeAudit(tx, entry)
	})
	if err != nil {
		return err
	} else if why != "" {
		return v.refusedSignIn(f, why)
	}
	return v.redirect(f.next)
}

// whyNotFresh does not take it on trust that the provider did as it was asked.
func whyNotFresh(at, began, previous, now time.Time) string {
	switch {
	case at.IsZero():
		return "The identity provider did not say when you signed in. An admin must have it put auth_time in its ID tokens."
	case at.Before(began.Add(-maxClockSkew)), !at.After(previous):
		return "The identity provider reused an earlier sign-in. Sign out there, and try again."
	case at.After(now.Add(maxClockSkew)):
		return "The identity provider gave a sign-in time that is in the future. An admin must correct its clock, or this server's."
	}
	return ""
}
