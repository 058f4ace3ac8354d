package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// interactions reads button presses and submitted forms.
type interactions struct {
	w         *Workspace
	store     *store.Store
	approvals *approvals.Service
	decisions *decisions
}

type interaction struct {
	Type       string `json:"type"`
	App        string `json:"api_app_id"`
	Team       byID   `json:"team"`
	Enterprise byID   `json:"enterprise"`
	User       byID   `json:"user"`
	Trigger    string `json:"trigger_id"`
	Container  struct {
		Channel  string `json:"channel_id"`
		ThreadTS string `json:"thread_ts"`
	} `json:"container"`
	Message struct {
		User   string  `json:"user"`
		Blocks []block `json:"blocks"`
	} `json:"message"`
	Actions []struct {
		ID    string `json:"action_id"`
		Value string `json:"value"`
		// Option is what was chosen in a menu.
		Option struct {
			Value string `json:"value"`
		} `json:"selected_option"`
	} `json:"actions"`
	View struct {
		ID       string `json:"id"`
		Callback string `json:"callback_id"`
		Private  string `json:"private_metadata"`
		// In a shared channel the submission's own team may be the sender's.
		Installed string `json:"app_installed_team_id"`
		State     struct {
			Values map[string]map[string]struct { // by block, then by input
				Value string `json:"value"`
			} `json:"values"`
		} `json:"state"`
	} `json:"view"`
}

type block struct {
	ID string `json:"block_id"`
}

type byID struct {
	ID string `json:"id"`
}

// A press is a decision made with a button or in its modal.
type press struct {
	decision approvals.Decision
	at       location // where to answer
	// view takes the place of at if the card is in a modal.
	view, trigger string
	// digest tells a delivery that came twice from a button pressed twice.
	digest  string
	arrived time.Time
}

func (p press) sender() sender { return sender{p.decision.Account, p.at, p.digest} }

func (p press) answer(tx *store.Tx, s *store.Store, text string) {
	if p.view != "" {
		modalJobs.At(tx, tx.Now(), modalJob{p.decision.Account, p.view, p.decision.Request, text})
		return
	}
	p.sender().tell(tx, s, text)
}

func (in *interactions) parse(delivered delivery) (task, error) {
	payload := delivered.Payload
	i := decodeLenient[interaction](payload)
	switch {
	case i.Type == "" || !slackID.MatchString(i.User.ID):
		return task{}, errMalformed
	case !in.w.isOurs(i.App, cmp.Or(i.View.Installed, i.Team.ID), i.Enterprise.ID):
		return task{}, errForeign
	}
	p := press{trigger: i.Trigger, arrived: delivered.Arrived, digest: digestOf(payload), decision: approvals.Decision{Account: identity.Account(i.User.ID)}}
	switch {
	case i.Type == "block_actions" && len(i.Actions) == 1:
		if intent, ok := render.ButtonIntent(i.Actions[0].ID); ok {
			return in.decisions.pressInOverview(p, intent, i.Actions[0].Value, location{Channel: i.Container.Channel}), nil
		}
		button, request, inMenu := render.MenuButton(i.Actions[0].ID, i.Actions[0].Option.Value)
		if !inMenu {
			button, request = i.Actions[0].ID, i.Actions[0].Value
		}
		choice, askReason, ok := render.ButtonChoice(button)
		if !ok {
			return task{}, ignored("the button is not a card's")
		}
		d := &p.decision
		d.Request, d.Choice, d.Route = request, choice, "button"
		// Long values are posted first, so whoever has the card has had it all.
		d.Shown = i.Message.User == in.w.self && slices.Contains(i.Message.Blocks, block{render.CardBlockID(d.Request)})
		for _, b := range i.Message.Blocks {
			if scope, ok := render.GrantScope(b.ID); ok {
				d.GrantScope = scope
			}
		}
		p.at = location{i.Container.Channel, i.Container.ThreadTS}
		if i.View.Callback == reviewCallback {
			shown, scope, _ := strings.Cut(i.View.Private, " ")
			d.Shown, d.GrantScope, p.view = shown == d.Request, scope, i.View.ID
		}
		if askReason {
			return task{channel: p.at.Channel, run: func(ctx context.Context, _ bool) error { return in.askReason(ctx, p) }}, nil
		}
	case i.Type == "view_submission" && i.View.Callback == render.ReasonCallback:
		state, d := decodeLenient[modalState]([]byte(i.View.Private)), &p.decision
		d.Request, d.Choice, d.Route, d.Shown = state.Request, cmp.Or(state.Choice, approvals.Deny), "modal", state.Shown
		d.GrantScope = state.GrantScope
		d.Reason, p.at, p.view = i.View.State.Values[render.ReasonBlock][render.ReasonInput].Value, state.At, state.View
	default:
		return task{}, ignored("nothing follows from this kind of interaction")
	}
	return in.decisions.pressOnCard(p), nil
}

// modalState travels with a modal, whose submission names no message.
type modalState struct {
	Request string   `json:"request"`
	At      location `json:"at"`
	// Choice is empty in a modal from before there was more than one kind.
	Choice approvals.Choice `json:"choice"`
	Shown  bool             `json:"shown,omitzero"`
	// View is the modal under this one, if the card is in one.
	View string `json:"view,omitempty"`
	// GrantScope is that of the grant which the form describes.
	GrantScope string `json:"grant_scope,omitempty"`
}

// draftTimeout leaves time to open the form: Slack's trigger lasts three seconds.
const draftTimeout = 900 * time.Millisecond

// refuseDraft turns away someone whose choice could not count, before they write anything. If
// that cannot be found out in time, they get their form: it may be for a no.
func (in *interactions) refuseDraft(ctx context.Context, p press) (refused bool, err error) {
	d, people := p.decision, in.decisions.people
	d.Draft = true
	wouldRefuse := func() (bool, error) {
		return view(ctx, in.store, func(tx *store.Tx) bool { return in.approvals.Check(tx, d).Refusal != "" })
	}
	if refused, err = wouldRefuse(); !refused || err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	locks, unconfirmed := in.approvals.PrepareDecision(limited, &d, people.confirmUnlessStranger(true))
	if refused, err = wouldRefuse(); !refused || err != nil || unconfirmed != nil {
		return false, err
	}
	// A press that was delivered before does not run this, and stays refused.
	err = people.handleFrom(ctx, p.sender(), locks, func(tx *store.Tx, treatment strangers.Treatment) bool {
		ruling := in.approvals.Decide(tx, d)
		if refused = ruling.Refusal != ""; refused && treatment != strangers.Brief {
			p.answer(tx, in.store, treatment.Notice(ruling.Message))
			redrawAfterRefusal(tx, d.Request)
		}
		return people.turnsAway(tx, d.Account, ruling)
	})
	return refused, err
}

// askReason opens the modal. That decides nothing; its submission is checked as any
// decision is.
func (in *interactions) askReason(ctx context.Context, p press) error {
	if refused, err := in.refuseDraft(ctx, p); refused || err != nil {
		return err
	}
	d := p.decision
	r, err := view(ctx, in.store, func(tx *store.Tx) (r approvals.Request) {
		if d.Shown {
			r, _ = approvals.Get(tx, d.Request)
		} else { // a modal describes the request, which a button's value gives no right to see
			r, _ = in.approvals.Show(tx, d.Account, d.Request)
		}
		return r
	})
	if err != nil {
		return err
	}
	if r.ID == "" {
		return in.decisions.people.handleFrom(ctx, p.sender(), nil, func(tx *store.Tx, treatment strangers.Treatment) bool {
			if treatment != strangers.Brief {
				p.answer(tx, in.store, treatment.Notice("That request is not one that you can decide."))
			}
			return true
		})
	}
	state, err := json.Marshal(modalState{r.ID, p.at, d.Choice, d.Shown, p.view, r.Grant.Scope()})
	if err != nil {
		return err
	}
	var modal slack.ModalViewRequest
	if err := json.Unmarshal(render.ReasonModal(r, d.Choice, string(state)), &modal); err != nil {
		return err
	}
	open := in.w.api.OpenViewContext
	if p.view != "" {
		open = in.w.api.PushViewContext
	}
	if _, err = open(ctx, p.trigger, modal); err == nil {
		return nil
	}
	in.w.log.Warn("cannot open a modal", "request", r.ID, "error", err)
	advice := "The form could not be opened. Press the button again"
	if d.Choice == approvals.Approve || d.Choice == approvals.Deny {
		advice += ", or tell me: " + string(d.Choice) + " " + r.ID + " followed by your reason"
	}
	return handleOnce(ctx, in.store, p.digest, nil, func(tx *store.Tx) { p.answer(tx, in.store, advice+".") })
}
