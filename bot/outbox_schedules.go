package bot

import (
	"context"
	"fmt"

	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// OpenThread posts a schedule's notice at the top level of a channel, unless an earlier attempt
// at the job did. See [session.Service.SyncSchedules].
func (o *Outbox) OpenThread(ctx context.Context, job *store.Job, channel, id, text string) (session.Message, error) {
	at, err := view(ctx, o.store, func(tx *store.Tx) location { return location{Channel: newestID(tx, channel)} })
	if err != nil {
		return session.Message{}, err
	}
	at.Root, err = (&poster{w: o.w, job: job, to: at}).post(ctx, id, first(render.Notice(text)))
	if shouldGiveUp(ctx, job, err) {
		return session.Message{}, cannotOpen(channel, err)
	} else if err != nil {
		return session.Message{}, err
	}
	address, err := view(ctx, o.store, func(tx *store.Tx) string { return o.w.address(tx, at) })
	return session.Message{Address: address, ID: at.Root, Channel: channel}, err
}

func cannotOpen(channel string, err error) session.Fault {
	switch code := errorCode(err); {
	case channelGone(err):
		return session.Fault(fmt.Sprintf("The bot cannot post in %s (%s). Invite it there, or correct the trigger's channel.", channel, code))
	case code != "":
		return session.Fault(fmt.Sprintf("Slack refused the post in %s (%s).", channel, code))
	}
	return "Slack could not be reached for hours."
}
