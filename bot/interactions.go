package bot

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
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
		Option option `json:"selected_option"`
	} `json:"actions"`
	View struct {
		ID       string `json:"id"`
		Callback string `json:"callback_id"`
		Private  string `json:"private_metadata"`
		// In a shared channel the submission's own team may be the sender's.
		Installed string    `json:"app_installed_team_id"`
		State     formState `json:"state"`
	} `json:"view"`
}

type block struct {
	ID string `json:"block_id"`
}

type option struct {
	Value string `json:"value"`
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
	// misfit, if set, takes the place of the answer that the form's values do not fit.
	misfit func(tx *store.Tx, why string)
}

func (p press) sender() sender { return sender{p.decision.Account, p.at, p.digest} }

func (p press) task(run func(ctx context.Context, canRetry bool) error) task {
	return task{channel: p.at.Channel, sender: p.sender(), isNo: p.decision.Choice.Stops(), readsFacts: p.decision.Choice.Proposes(), run: run}
}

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
		choice, opensForm, ok := render.ButtonChoice(button)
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
		if opensForm {
			return task{channel: p.at.Channel, run: func(ctx context.Context, _ bool) error { return in.openForm(ctx, p) }}, nil
		}
	case i.Type == "view_submission" && i.View.Callback == render.ReasonCallback:
		state, d := decodeLenient[modalState]([]byte(i.View.Private)), &p.decision
		d.Request, d.Choice, d.Route, d.Shown = state.Request, cmp.Or(state.Choice, approvals.Deny), "modal", state.Shown
		d.GrantScope = state.GrantScope
		d.Reason, p.at, p.view = i.View.State.text(render.ReasonBlock), state.At, state.View
		if d.Choice == approvals.LeaveOut || d.Choice == approvals.Suggest {
			return in.submitValues(p, i.View.State, delivered.inline), nil
		}
	default:
		return task{}, ignored("nothing follows from this kind of interaction")
	}
	return in.decisions.pressOnCard(p), nil
}
