package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

const (
	// maxSpeech bounds, in bytes, one thing that the agent says.
	maxSpeech = 100_000
	// draftEvery keeps an answer that grows in place within the chat system's rate limits.
	draftEvery = 1500 * time.Millisecond
)

var errHalted = errors.New("the turn was stopped")

// A Turn is the agent's whole view of a session. It is not for concurrent use.
type Turn struct {
	service  *Service
	job      *store.Job
	settings *Settings
	agent    Assignment
	channel  string
	trigger  string // set if no person asked for this turn
	place    Place
	input    entry
	spoke    uint64 // the newest message from a person that it can see
	speeches int
	drafted  time.Time
	memo     memo // for its next entry
}

// Input is the message, the question or the outcome that began the turn.
func (t *Turn) Input() Entry { return t.input.view() }

// Actions lists what can be proposed.
func (t *Turn) Actions() []*approvals.Action {
	return slices.DeleteFunc(t.service.cfg.Approvals.Actions(), func(a *approvals.Action) bool {
		return a.HandsOver() || !t.agent.has(a.Name()) || !t.settings.triggerHas(t.trigger, a.Name())
	})
}

// Thread is the ID that a session shares with its continuations.
func (t *Turn) Thread() string { return t.place.Thread }

// History returns the conversation, across continuations, to the end of this turn.
func (t *Turn) History(ctx context.Context) (view []Entry, err error) {
	if err := t.gather(ctx); err != nil {
		return nil, err
	}
	err = t.service.cfg.Store.View(ctx, func(tx *store.Tx) error {
		view = compacted(tx, t.place.Thread, t.input.Turn)
		t.hideMedia(tx, view)
		return nil
	})
	return view, err
}

// Say speaks before the turn is over.
func (t *Turn) Say(ctx context.Context, markdown string) error {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	if err := t.update(ctx, func(tx *store.Tx, th *thread) { t.say(tx, th, markdown) }); err != nil {
		return err
	}
	t.speeches, t.drafted = t.speeches+1, time.Time{}
	return nil
}

// Draft offers all that there is so far of what the agent will say next. It can be
// called for every token: a draft is shown only now and then, and a quick answer
// never has one.
func (t *Turn) Draft(ctx context.Context, markdown string) error {
	now := t.service.cfg.Store.Now()
	if t.drafted.IsZero() {
		t.drafted = now
	}
	if now.Sub(t.drafted) < draftEvery {
		return nil
	}
	t.drafted = now
	return t.update(ctx, func(tx *store.Tx, _ *thread) {
		draft := t.speech(tx, markdown)
		draft.Draft = true
		t.service.cfg.Door.Say(tx, t.place, draft)
	})
}

// speech has the same ID when the turn runs again, so a draft left by a crash is
// replaced rather than joined by another.
func (t *Turn) speech(tx *store.Tx, markdown string) Speech {
	if len(markdown) > maxSpeech {
		markdown = strings.ToValidUTF8(markdown[:maxSpeech], "") + "\n\n(cut short for length)"
	}
	speech := Speech{ID: fmt.Sprintf("%s.%d.%d", t.place.Thread, t.input.Turn, t.speeches), Agent: t.agent.Name, Markdown: markdown}
	labels, dir := provenance.Of(tx, t.place.Thread).Labels, t.service.cfg.Settings().Directory
	speech.Labelled = len(labels) > 0
	// A decider may ask about a request from before the label, and be no reader.
	if t.input.Kind == Asked && dir.Reads(tx, dir.Identify(tx, t.input.Account), labels) {
		speech.Asker, speech.Request = t.input.Account, t.input.Result.Request
	}
	return speech
}

func (t *Turn) say(tx *store.Tx, th *thread, markdown string) {
	speech := t.speech(tx, markdown)
	if t.owesAnswer() && speech.Request == "" {
		t.service.cfg.Door.Unanswered(tx, t.input.Account, t.input.Result.Request)
	}
	t.record(tx, th, entry{Kind: Replied, Text: speech.Markdown})
	t.service.cfg.Door.Say(tx, t.place, speech)
}

// update changes the thread on the turn's behalf, unless the turn has been stopped.
func (t *Turn) update(ctx context.Context, fn func(*store.Tx, *thread)) error {
	return t.service.inThread(ctx, t.place.Thread, func(tx *store.Tx, th *thread) error {
		if t.haltedIn(th) {
			return errHalted
		}
		fn(tx, th)
		return nil
	})
}

func (t *Turn) haltedIn(th *thread) bool { return th.StoppedAt >= t.input.Turn }

func (t *Turn) entries(tx *store.Tx) []entry {
	return entries.Scan(tx, store.Range{Prefix: turnKey(t.place.Thread, t.input.Turn)})
}
