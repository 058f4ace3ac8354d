package bot

import (
	"context"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const signInLabel = "Sign in to approve"

// signInLink leads from a card to the console, while an approval has to be given there.
func signInLink(requests *approvals.Service, r approvals.Request) []approvals.Link {
	page := requests.SignInPage()
	if page == "" || !r.NeedsSignIn || r.State != approvals.Pending {
		return nil
	}
	return []approvals.Link{{Label: signInLabel, URL: page + r.ID}}
}

// privately draws an answer to one person. If it ends in the address of a request in
// our console, as the refusal for want of a sign-in does, that becomes a button.
func privately(requests *approvals.Service, text string) []render.Message {
	page := requests.SignInPage()
	words, id, found := strings.Cut(text, " "+page)
	if page == "" || !found || !slackID.MatchString(id) {
		return render.Notice(text)
	}
	return []render.Message{render.Invitation(words, approvals.Link{Label: signInLabel, URL: page + id})}
}

// linking begins a link without a code, and finishes it with one.
func linking() subcommand {
	var profile identity.Profile
	return subcommand{
		verb: "link", usage: "[code]", help: "link this account to your company sign-in",
		prepare: func(ctx context.Context, c invocation) ([]store.Lock, error) {
			u, err := c.w.userByID(ctx, string(c.account))
			if profile = c.profileOf(u); permanent(err) {
				profile, err = identity.Profile{Account: c.account}, nil // and so no member
			}
			return []store.Lock{identity.Lock}, err
		},
		run: func(tx *store.Tx, c invocation) []render.Message {
			if c.subject != "" {
				email, refusal := c.cfg.Directory().FinishLink(tx, profile, c.subject)
				return unless(refusal, render.Notice("This account is now linked to "+email+". If that is not you, send "+c.command+" unlink at once and tell an admin.")...)
			}
			ticket, refusal := c.cfg.Directory().BeginLink(tx, profile)
			if refusal != "" {
				return render.Notice(string(refusal))
			}
			return []render.Message{render.Invitation(
				"Sign in within ten minutes, and you are shown a code to send here. Send only a code that you saw in your own browser, never one that someone gave you.",
				approvals.Link{Label: "Sign in to link", URL: c.cfg.LinkPage() + ticket})}
		},
	}
}

func unlinking() subcommand {
	return subcommand{
		verb: "unlink", help: "end that link",
		prepare: func(context.Context, invocation) ([]store.Lock, error) { return []store.Lock{identity.Lock}, nil },
		run: func(tx *store.Tx, c invocation) []render.Message {
			return unless(c.cfg.Directory().Unlink(tx, c.account), render.Notice("This account is unlinked.")...)
		},
	}
}

func unless(refusal identity.Refusal, answer ...render.Message) []render.Message {
	if refusal != "" {
		return render.Notice(string(refusal))
	}
	return answer
}
