package bot

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// linkCommand begins a link without a code, and finishes it with one.
func linkCommand() subcommand {
	var profile identity.Profile
	return subcommand{
		verb: "link", usage: "[code]", help: "link this account to your company sign-in", forAnyone: true,
		prepare: func(ctx context.Context, c invocation) ([]store.Lock, error) {
			u, err := c.w.userByID(ctx, string(c.account))
			if profile = c.w.profileOf(u); permanent(err) {
				profile, err = identity.Profile{Account: c.account}, nil // and so no member
			}
			return []store.Lock{identity.Lock}, err
		},
		run: func(tx *store.Tx, c invocation) []render.Message {
			if c.subject != "" {
				email, refusal := c.directory().FinishLink(tx, profile, c.subject)
				return refusalOr(refusal, render.Notice("This account is now linked to "+email+". If that is not you, send "+c.command+" unlink at once and tell an admin.")...)
			}
			ticket, refusal := c.directory().BeginLink(tx, profile)
			if refusal != "" {
				return render.Notice(string(refusal))
			}
			return []render.Message{render.Invitation(
				"Sign in within ten minutes, and you are shown a code to send here. Send only a code that you saw in your own browser, never one that someone gave you.",
				approvals.Link{Label: "Sign in to link", URL: c.linkPage() + ticket})}
		},
	}
}

func unlinkCommand() subcommand {
	return subcommand{
		verb: "unlink", help: "unlink this account from your company sign-in",
		prepare: func(context.Context, invocation) ([]store.Lock, error) { return []store.Lock{identity.Lock}, nil },
		run: func(tx *store.Tx, c invocation) []render.Message {
			return refusalOr(c.directory().Unlink(tx, c.account), render.Notice("This account is unlinked.")...)
		},
	}
}

func refusalOr(refusal identity.Refusal, answer ...render.Message) []render.Message {
	if refusal != "" {
		return render.Notice(string(refusal))
	}
	return answer
}
