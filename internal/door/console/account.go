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
	Chat       identity.Account
	Path, Code string
}

func notLinked(refusal identity.Refusal) problem {
	return problem{Status: http.StatusConflict, Title: "Nothing was changed", Text: string(refusal), OtherAccount: true, Link: link{"Go to your account", Root + "account"}}
}

// offerLink changes nothing, since anything may fetch a link.
func (v *visit) offerLink() error { return v.showLink(false) }
func (v *visit) claimLink() error { return v.showLink(true) }

func (v *visit) showLink(claim bool) error {
	page := linkPage{frame: v.frame("Link your Slack account", "account"), Path: v.r.URL.EscapedPath()}
	var refusal identity.Refusal
	ticket, key := v.r.PathValue("ticket"), v.submissionKey()
	err := v.amend([]store.Lock{identity.Lock}, func(tx *store.Tx, s *session) {
		first, _ := s.submitted(key)
		if page.Chat, page.Code, refusal = identity.Account(first.About), v.unseal(first, tx.Now()), ""; page.Code != "" {
			return
		}
		if page.Chat, refusal = v.Directory.Ticket(tx, ticket, s.Account); !claim {
			return
		}
		if page.Code, refusal = v.Directory.ClaimLink(tx, ticket, s.Account); refusal == "" {
			s.remember(submission{Key: key, Time: tx.Now(), About: string(page.Chat), Sealed: v.seal(page.Code)})
		}
	})
	switch {
	case err != nil:
		return err
	case refusal != "":
		return notLinked(refusal)
	case page.Chat == v.login.Linked:
		return v.redirectWithNotice(Root+"account", "Your Slack account is linked.")
	}
	return show(v, http.StatusOK, "link", page)
}

func (v *visit) unlink() error {
	var refusal identity.Refusal
	err := v.update([]store.Lock{identity.Lock}, func(tx *store.Tx) {
		refusal = ""
		if login, _ := v.Directory.Login(tx, string(v.session.Account)); login.Linked != "" { // or the first tap did it
			refusal = v.Directory.Unlink(tx, v.session.Account)
		}
	})
	if err != nil {
		return err
	} else if refusal != "" {
		return notLinked(refusal)
	}
	return v.redirectWithNotice(Root+"account", "Your Slack account is unlinked.")
}
