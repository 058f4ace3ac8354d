package bot

import (
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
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

// privateAnswer draws an answer to one person. If it ends in the address of our console's
// sign-in page, or of a request there, that address becomes a button.
func privateAnswer(requests *approvals.Service, text string) []render.Message {
	page := requests.SignInPage()
	if page == "" {
		return render.Notice(text)
	}
	if words, id, found := strings.Cut(text, " "+page); found && slackID.MatchString(id) {
		return []render.Message{render.Invitation(words, approvals.Link{Label: signInLabel, URL: page + id})}
	}
	signIn := strings.TrimSuffix(page, "requests/") + "sign-in"
	if words, found := strings.CutSuffix(text, " "+signIn); found {
		return []render.Message{render.Invitation(words, approvals.Link{Label: "Sign in", URL: signIn})}
	}
	return render.Notice(text)
}
