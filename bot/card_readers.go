package bot

import (
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// A labelled request is only for its readers. People stop being readers and join conversations
// while a request is open, so these checks come at delivery.

func (o *Outbox) reads(ctx context.Context, account identity.Account, r approvals.Request) (bool, error) {
	if len(r.Labels) == 0 {
		return true, nil
	}
	return view(ctx, o.store, func(tx *store.Tx) bool { return o.approvals.Reads(tx, account, r.Labels) })
}

// onlyReadersIn is false too if Slack cannot say.
func (o *Outbox) onlyReadersIn(ctx context.Context, channel string, r approvals.Request) (bool, error) {
	refusal, err := o.approvals.CheckReaders(ctx, approvals.Origin{Channel: channel}, r.Labels)
	return refusal == "" && err == nil, err
}

// hasOutcome reports whether r's card may say something of its data that it did not say at first.
func hasOutcome(r approvals.Request) bool {
	return r.State.Settled() || slices.ContainsFunc(slices.Concat(r.Items...), func(step approvals.Request) bool {
		return step.State == approvals.Failed || step.State == approvals.Unknown || len(step.Changes)+len(step.Summary) > 0
	})
}

// withoutDetails has only r's state in each of a card's messages. Of those that are posted
// already, only the last is ever redrawn.
func withoutDetails(parts []render.Message, r approvals.Request) []render.Message {
	return slices.Repeat([]render.Message{render.Pointer(r)}, len(parts))
}

// withhold turns each message of a copy into a notice. The copy then counts as not yet posted,
// so its person gets it afresh at the first change after they are a reader again.
func (cp *cardCopy) withhold(ctx context.Context, c *poster, r approvals.Request) error {
	why := "Request " + r.ID + " is only for the readers of its data, and you are not one now."
	if r.State == approvals.Pending {
		why += " If you may decide it, you can still tell me: deny " + r.ID
	}
	if len(cp.Posts) > 0 {
		cp.Reposts++
	}
	for ; len(cp.Posts) > 0; cp.Posts = cp.Posts[:len(cp.Posts)-1] {
		if cp.card() == "" {
			continue
		}
		if err := cp.replaceWithNotice(ctx, c, r, why); err != nil {
			return err
		}
	}
	cp.Revision = r.Revision
	return nil
}
