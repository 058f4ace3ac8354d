package console

import (
	"net/http"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

type accountPage struct {
	frame
	Login    identity.Login
	Caller   identity.Caller
	Accounts []identity.Account
	Roles    []string
}

func (v *visit) account() error {
	page := accountPage{frame: v.frame("Your account", "account"), Login: v.login, Caller: v.caller}
	err := v.view(func(tx *store.Tx) {
		page.Accounts, page.Roles = v.Directory.Accounts(tx, v.caller.Person.Name), v.Directory.Roles(tx, v.caller)
	})
	if err != nil {
		return err
	}
	return show(v, http.StatusOK, "account", page)
}

// LinkPage is the address at which a Slack account is linked, less the ticket.
func LinkPage(c config.Console) string { return c.URL + Root + "link/" }

type linkPage struct {
	frame
	Email      string
	Chat       identity.Account
	Path, Code string
}

func notLinked(refusal identity.Refusal) problem {
	return problem{Status: http.StatusConflict, Title: "Nothing was changed", Text: string(refusal), Link: link{"Go to your account", Root + "account"}}
}

// offerLink changes nothing, since anything may fetch a link.
func (v *visit) offerLink() error { return v.showLink(false) }
func (v *visit) claimLink() error { return v.showLink(true) }

func (v *visit) showLink(claim bool) error {
	page := linkPage{frame: v.frame("Link your Slack account", "account"), Email: v.login.Email, Path: v.r.URL.EscapedPath()}
	var refusal identity.Refusal
	ticket := v.r.PathValue("ticket")
	err := v.update([]store.Lock{identity.Lock}, func(tx *store.Tx) {
		if page.Chat, refusal = v.Directory.Ticket(tx, ticket, v.session.Account); claim {
			page.Code, refusal = v.Directory.ClaimLink(tx, ticket, v.session.Account)
		}
	})
	if err != nil {
		return err
	} else if refusal != "" {
		return notLinked(refusal)
	}
	return show(v, http.StatusOK, "link", page)
}

func (v *visit) unlink() error {
	var refusal identity.Refusal
	if err := v.update([]store.Lock{identity.Lock}, func(tx *store.Tx) { refusal = v.Directory.Unlink(tx, v.session.Account) }); err != nil {
		return err
	} else if refusal != "" {
		return notLinked(refusal)
	}
	return v.redirectWithNotice(Root+"account", "Your Slack account is unlinked.")
}
