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

// Working implements [session.Door]. It sets the thread's status, or where Slack has
// none, reacts to the message. Both are courtesies, so their errors are dropped.
func (o *Outbox) Working(ctx context.Context, in session.Place, message string) {
	if sleep(ctx, workingAfter) != nil {
		return
	}
	at, err := view(ctx, o.store, func(tx *store.Tx) spot { return locate(tx, in.Address) })
	if err != nil {
		return
	}
	api, after := o.w.api, context.WithoutCancel(ctx)
	setStatus := func(ctx context.Context, status string) error {
		return o.w.call(ctx, limit{name: "assistant.threads.setStatus"}, func() error {
			return api.SetAssistantThreadsStatusContext(ctx, slack.AssistantThreadsSetStatusParameters{ChannelID: at.Channel, ThreadTS: at.Root, Status: status})
		})
	}
	for err == nil {
		if err = setStatus(ctx, "is working…"); err == nil {
			err = sleep(ctx, statusRenewal)
		}
	}
	// The clearing up is left behind, so that the answer does not wait for it.
	if ctx.Err() != nil {
		go func() { _ = setStatus(after, "") }()
		return
	}
	if message != "" {
		item := slack.NewRefToMessage(at.Channel, message)
		_ = o.w.call(ctx, limit{name: "reactions.add"}, func() error { return api.AddReactionContext(ctx, workingEmoji, item) })
		context.AfterFunc(ctx, func() {
			_ = o.w.call(after, limit{name: "reactions.remove"}, func() error { return api.RemoveReactionContext(after, workingEmoji, item) })
		})
	}
}
