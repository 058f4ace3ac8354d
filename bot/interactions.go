package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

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
	} `json:"actions"`
	View struct {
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
	at       spot // where to answer
	// digest tells a delivery that came twice from a button pressed twice.
	digest string
}

func (in *Inbox) understandInteraction(payload json.RawMessage) (task, error) {
	i := loosely[interaction](payload)
	switch {
	case i.Type == "" || !slackID.MatchString(i.User.ID):
		return task{}, errMalformed
	case !in.w.ours(i.App, cmp.Or(i.View.Installed, i.Team.ID), i.Enterprise.ID):
		return task{}, errForeign
	}
	p := press{digest: digestOf(payload), decision: approvals.Decision{Account: identity.Account(i.User.ID)}}
	switch {
	case i.Type == "block_actions" && len(i.Actions) == 1:
		if intent, ok := render.ButtonIntent(i.Actions[0].ID); ok {
			return in.pressInOverview(p, intent, i.Actions[0].Value, spot{Channel: i.Container.Channel}), nil
		}
		choice, askReason, ok := render.ButtonChoice(i.Actions[0].ID)
		if !ok {
			return task{}, ignored("the button is not a card's")
		}
		d := &p.decision
		d.Request, d.Choice, d.Route = i.Actions[0].Value, choice, "button"
		// Long values are posted first, so whoever has the card has had it all.
		d.Shown = i.Message.User == in.w.self && slices.Contains(i.Message.Blocks, block{render.CardBlockID(d.Request)})
		p.at = spot{i.Container.Channel, i.Container.ThreadTS}
		if askReason {
			return task{p.at.Channel, func(ctx context.Context, _ bool) error { return in.askReason(ctx, p, i.Trigger) }}, nil
		}
	case i.Type == "view_submission" && i.View.Callback == render.ReasonCallback:
		state, d := loosely[modalState]([]byte(i.View.Private)), &p.decision
		d.Request, d.Choice, d.Route, d.Shown = state.Request, cmp.Or(state.Choice, approvals.Deny), "modal", state.Shown
		d.Reason, p.at = i.View.State.Values[render.ReasonBlock][render.ReasonInput].Value, state.At
	default:
		return task{}, ignored("nothing follows from this kind of interaction")
	}
	return task{p.at.Channel, func(ctx context.Context, patient bool) error { return in.decide(ctx, p, patient) }}, nil
}

func digestOf(payload []byte) string {
	sum := sha256.Sum256(payload)
	return hex.EncodeToString(sum[:16])
}

var presses = store.Table[pressRecord]("bot.presses")

type pressRecord struct {
	Digest string    `json:"digest"`
	Time   time.Time `json:"time"`
}

func (p pressRecord) Key() string      { return p.Digest }
func (p pressRecord) Lock() store.Lock { return store.Lock("press/" + p.Digest) }

// once runs fn, holding locks, unless this very press has been handled.
func (in *Inbox) once(ctx context.Context, p press, locks []store.Lock, fn func(*store.Tx)) error {
	record := pressRecord{p.digest, in.store.Now()}
	return in.store.Update(ctx, append(locks, record.Lock()), func(tx *store.Tx) error {
		if _, seen := presses.Get(tx, p.digest); !seen {
			presses.Put(tx, record)
			fn(tx)
		}
		return nil
	})
}

func (in *Inbox) answer(tx *store.Tx, p press, text string) {
	whisper(tx, whisperJob{in.store.NewID(), p.decision.Account, p.at, text})
}

func (in *Inbox) decide(ctx context.Context, p press, patient bool) error {
	if err := in.vet(ctx, p.decision.Account, true); err != nil && patient {
		return err
	}
	locks, err := in.requestLocks(ctx, p.decision.Request)
	if err != nil {
		return err
	}
	return in.once(ctx, p, locks, func(tx *store.Tx) {
		switch ruling := in.cfg.Approvals.Decide(tx, p.decision); {
		case ruling.Refusal != "":
			in.answer(tx, p, ruling.Message)
			redrawLost(tx, p.decision.Request)
		case p.decision.Choice == approvals.Ask:
			if !askedAt(tx, p.decision, p.at) {
				in.answer(tx, p, ruling.Message+" I will write to you when it has.")
			}
		case !p.decision.Shown && p.at.Channel != "": // a list, unlike a card, is not redrawn
			in.answer(tx, p, ruling.Message)
		}
	})
}
