package bot

import (
	"context"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const (
	// An answer that comes sooner than workingAfter needs no sign before it.
	workingAfter  = 250 * time.Millisecond
	statusRenewal = 90 * time.Second // Slack drops a status after two minutes
	clearAttempts = 3
	workingEmoji  = "eyes"
)

// Working implements [session.Door].
func (o *Outbox) Working(ctx context.Context, in session.Place, message string) {
	if sleep(ctx, workingAfter) != nil {
		return
	}
	if at, err := view(ctx, o.store, func(tx *store.Tx) location { return locate(tx, in.Address) }); err == nil {
		go o.w.showWorking(ctx, at, message) // the answer does not wait for the clearing up
	}
}

// showWorking shows, until turn ends, the best sign of work that Slack allows here. None
// is essential, so their errors are dropped.
func (w *Workspace) showWorking(turn context.Context, at location, message string) {
	if w.showAgentStatus(turn, at) || w.showThreadStatus(turn, at) || message == "" || turn.Err() != nil {
		return
	}
	item := slack.NewRefToMessage(at.Channel, message)
	_ = w.statusCall(turn, "reactions.add", func(ctx context.Context) error { return w.api.AddReactionContext(ctx, workingEmoji, item) })
	<-turn.Done()
	_ = w.statusCall(turn, "reactions.remove", func(ctx context.Context) error { return w.api.RemoveReactionContext(ctx, workingEmoji, item) })
}

// statusCall outlasts the turn: a call that was abandoned could land after its undoing.
func (w *Workspace) statusCall(turn context.Context, method string, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(turn), callTimeout)
	defer cancel()
	return w.call(ctx, limit{name: method}, func() error { return fn(ctx) })
}

// showAgentStatus shows the status that has a stop button, and reports whether Slack took it.
// Only an app that is declared as an agent has it, and such an app has assistant:write.
func (w *Workspace) showAgentStatus(turn context.Context, at location) bool {
	if w.lacksScope("assistant:write") {
		return false
	}
	w.working.Store(at, turn)
	err := w.setAgentStatus(turn, at, slack.AgentSessionStatusProcessing)
	for err == nil && sleep(turn, statusRenewal) == nil {
		_ = w.setAgentStatus(turn, at, slack.AgentSessionStatusProcessing)
	}
	w.working.CompareAndDelete(at, turn)
	if !permanent(err) { // a call that timed out may still have set it
		w.clearAgentStatus(turn, at)
	}
	return err == nil
}

// clearAgentStatus does nothing while a turn is showing it. It tries more than once, because
// no post clears this status, and neither does the stop button.
func (w *Workspace) clearAgentStatus(ctx context.Context, at location) {
	for range clearAttempts {
		if _, working := w.working.Load(at); working {
			return
		}
		if err := w.setAgentStatus(ctx, at, slack.AgentSessionStatusActive); err == nil || permanent(err) {
			return
		}
	}
}

func (w *Workspace) setAgentStatus(ctx context.Context, at location, status string) error {
	return w.statusCall(ctx, "agents.sessions.setStatus", func(ctx context.Context) error {
		_, err := w.api.SetAgentSessionStatusContext(ctx, slack.AgentSessionSetStatusParameters{ChannelID: at.Channel, ThreadTS: at.Root, Status: status})
		return err
	})
}

// showThreadStatus shows the older status, and reports whether it did so until turn ended.
// Slack is reported to deprecate this status from February 2027.
func (w *Workspace) showThreadStatus(turn context.Context, at location) bool {
	set := func(status string) error {
		return w.statusCall(turn, "assistant.threads.setStatus", func(ctx context.Context) error {
			return w.api.SetAssistantThreadsStatusContext(ctx, slack.AssistantThreadsSetStatusParameters{ChannelID: at.Channel, ThreadTS: at.Root, Status: status})
		})
	}
	for set("is working…") == nil {
		if sleep(turn, statusRenewal) != nil {
			_ = set("")
			return true
		}
	}
	return false
}
