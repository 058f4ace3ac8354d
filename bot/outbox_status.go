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

// showWorking sets the thread's status until turn ends or, where Slack has none,
// reacts to the message. Neither is essential, so their errors are dropped.
func (w *Workspace) showWorking(turn context.Context, at location, message string) {
	// A call outlasts the turn: one that was abandoned could land after its undoing.
	call := func(method string, fn func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(turn), callTimeout)
		defer cancel()
		return w.call(ctx, limit{name: method}, func() error { return fn(ctx) })
	}
	setStatus := func(status string) error {
		return call("assistant.threads.setStatus", func(ctx context.Context) error {
			return w.api.SetAssistantThreadsStatusContext(ctx, slack.AssistantThreadsSetStatusParameters{ChannelID: at.Channel, ThreadTS: at.Root, Status: status})
		})
	}
	for setStatus("is working…") == nil {
		if sleep(turn, statusRenewal) != nil {
			_ = setStatus("")
			return
		}
	}
	if message == "" || turn.Err() != nil {
		return
	}
	item := slack.NewRefToMessage(at.Channel, message)
	_ = call("reactions.add", func(ctx context.Context) error { return w.api.AddReactionContext(ctx, workingEmoji, item) })
	<-turn.Done()
	_ = call("reactions.remove", func(ctx context.Context) error { return w.api.RemoveReactionContext(ctx, workingEmoji, item) })
}
