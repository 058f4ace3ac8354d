package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// stillThere is how long someone is taken to be where they typed. Slack shows a private
// notice only to a person who is looking, so later news goes by direct message.
const stillThere = 2 * time.Minute

// A follower approved or proposed a request away from its card, and so is told how it ends.
type follower struct {
	Account identity.Account `json:"account"`
	Since   time.Time        `json:"since"`
	// At is where they typed, or else View is the modal in which they pressed.
	At   location `json:"at,omitzero"`
	View string   `json:"view,omitempty"`
	// Proposed is set if they accepted a suggestion or asked for an undo.
	Proposed bool `json:"proposed,omitzero"`
}

var pastTense = map[approvals.Choice]string{
	approvals.Approve: "You approved", approvals.ApproveAndGrant: "You approved, with its grant",
	approvals.Deny: "You denied", approvals.Cancel: "You cancelled",
	approvals.Ask: "You asked about", approvals.Revoke: "You revoked the grant of",
	approvals.LeaveOut: "You left out items of", approvals.Suggest: "You suggested a change to",
	approvals.Accept: "You accepted the change to", approvals.Undo: "You asked to undo",
}

// answerTyped words the answer to a decision that was typed at a location, and has its outcome
// follow. tx must be the one in which it was decided.
func answerTyped(tx *store.Tx, requests *approvals.Service, d approvals.Decision, ruling approvals.Ruling, at location) string {
	if ruling.Refusal != "" {
		return ruling.Message
	}
	r, maySee := requests.Show(tx, d.Account, d.Request)
	if !maySee {
		return ruling.Message
	}
	answer := lines(pastTense[d.Choice]+": "+spell.Line(r.Card.Title), ruling.Message)
	switch {
	case d.Choice == approvals.Ask, d.Choice == approvals.Revoke:
		return answer
	case d.Choice.Proposes():
		next, _ := approvals.Get(tx, r.FollowUp)
		follow(tx, next, follower{Account: d.Account, At: at, Proposed: true})
		return lines(answer, "I will tell you how it ends.")
	case r.State.Settled(), d.Choice.Stops():
		return lines(answer, effectOf(r, d.Choice), standing(r))
	}
	follow(tx, r, follower{Account: d.Account, At: at})
	return lines(answer, standing(r), "I will tell you how it ends.")
}

// effectOf says back what a suggestion or a list of items was taken to mean. It is "" for any other choice.
func effectOf(r approvals.Request, choice approvals.Choice) string {
	var said []string
	switch {
	case choice == approvals.Suggest && r.Suggestion != nil:
		for _, c := range r.Suggestion.Changes {
			said = append(said, fmt.Sprintf("%s: %s → %s", c.Name, briefly(c.Old), briefly(c.New)))
		}
	case choice == approvals.LeaveOut:
		var numbers []string
		for i, steps := range r.Items {
			if slices.ContainsFunc(steps, func(step approvals.Request) bool { return step.State == approvals.LeftOut }) {
				numbers = append(numbers, strconv.Itoa(i+1))
			}
		}
		if len(numbers) > 0 {
			said = append(said, "Items left out: "+strings.Join(numbers, ", ")+".")
		}
		if r.State == approvals.Pending {
			said = append(said, "The rest still waits for approval.")
		}
	}
	return lines(said...)
}

// briefly leaves a long value to the card, and keeps any other from reading as the server's words.
func briefly(value approvals.Span) string {
	const most = 80
	switch text := spell.Line(cmp.Or(value.Money, value.Text)); {
	case len(text) > most:
		return "(see the card)"
	case value.Author == approvals.FromAgent:
		return strconv.Quote(text)
	default:
		return text
	}
}

func standing(r approvals.Request) string {
	s := render.ViewOf(r).Standing
	return s.Icon + " " + s.Headline + " " + s.Detail
}

// follow must hold the request's locks.
func follow(tx *store.Tx, r approvals.Request, f follower) {
	f.Since = tx.Now()
	c := cardOf(tx, requestJob{r.ID, r.Thread})
	c.Followers = append(slices.DeleteFunc(c.Followers, func(old follower) bool { return old.Account == f.Account }), f)
	cards.Put(tx, c)
}

// tellFollowers passes on that r is held or has settled.
func (o *Outbox) tellFollowers(tx *store.Tx, r approvals.Request, event approvals.Event) {
	if event != approvals.OnHold && event != approvals.OnSettled {
		return
	}
	c, _ := cards.Get(tx, r.ID)
	for _, f := range c.Followers {
		_, maySee := o.approvals.Show(tx, f.Account, r.ID)
		switch {
		case !maySee, r.Closing != nil && r.Closing.Account == f.Account: // they have had their answer
		case f.View != "":
			modalJobs.At(tx, tx.Now(), modalJob{Account: f.Account, View: f.View, Request: r.ID})
		default:
			if tx.Now().Sub(f.Since) > stillThere {
				f.At = location{}
			}
			about := "Update on a request that you approved: "
			if f.Proposed {
				about = "Update on a request that you proposed: "
			}
			news := lines(about+spell.Line(r.Card.Title), standing(r))
			if r.Reason != "" {
				news = lines(news, "Why: "+spell.Line(r.Reason))
			}
			addPrivateNotice(tx, privateNoticeJob{o.store.NewID(), f.Account, f.At, lines(news, "Request "+r.ID)})
		}
	}
}
