package identity

import (
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

var links = store.Table[link]("identity.links")

// A link leads from a chat account to the login that linked it last. It holds only
// while that login says so too.
type link struct {
	Chat  Account `json:"chat"`
	Login Account `json:"login"`
}

func (l link) Key() string      { return string(l.Chat) }
func (l link) Lock() store.Lock { return Lock }

func (d *Directory) linkedTo(tx *store.Tx, chat Account) login {
	if d.provider.Issuer == "" || chat == "" {
		return login{}
	}
	to, _ := links.Get(tx, string(chat))
	if l := d.login(tx, to.Login); l.Linked && l.Chat == chat {
		return l
	}
	return login{}
}

// ownerOrLink is owner, and for an account that is not listed, whoever has linked it.
func (d *Directory) ownerOrLink(tx *store.Tx, account Account, known report) string {
	if name := d.owner(account, known); name != "" || known.Demoted {
		return name
	}
	l := d.linkedTo(tx, account)
	if !l.Linked {
		l = d.linkedTo(tx, known.Alias)
	}
	name := d.nameOf(tx, l)
	if len(d.people[name].Accounts) > 0 {
		return "" // the operator has said which accounts are theirs
	}
	return name
}

// Why an account cannot be linked.
const (
	noProvider         Refusal = "Linking takes the console, which is not set up here."
	notAMember         Refusal = "Only a full member of this workspace can link their account. Ask an admin to list you instead."
	accountListed      Refusal = "This Slack account is already in Countersign's directory, so there is nothing to link. To use the console, sign in with the e-mail address that an admin has listed for you."
	accountLinked      Refusal = "This Slack account is already linked. Unlink it first."
	personListed       Refusal = "The directory already has a Slack account for the person whom you signed in as. Only an admin can add another."
	loginLinked        Refusal = "You have already linked another Slack account. Unlink that one first."
	loginGone          Refusal = "That sign-in no longer counts. Start again."
	loginDeactivated   Refusal = "Your Slack account is deactivated, so only an admin can change your link."
	nameTaken          Refusal = "Your e-mail address is the name of someone else in the directory. Ask an admin to list you."
	listedWithoutEmail Refusal = "Nobody can join by signing in while someone in the directory has no e-mail address, as the two could be one person. Tell an admin: `countersign check` names them."
)

func (d *Directory) checkAccountForLink(tx *store.Tx, chat Account) Refusal {
	known, _ := reports.Get(tx, string(chat))
	switch {
	case d.provider.Issuer == "":
		return noProvider
	case d.owner(chat, known) != "":
		return accountListed
	case known.Deactivated || known.Demoted:
		return notAMember
	case d.linkedTo(tx, chat).Linked || d.linkedTo(tx, known.Alias).Linked:
		return accountLinked
	}
	return ""
}

func (d *Directory) checkLoginForLink(tx *store.Tx, l login) Refusal {
	name := d.nameOf(tx, l)
	_, taken := d.byLabel[l.Email]
	switch {
	case l.Email == "":
		return loginGone
	case d.identifyLogin(tx, l.Account).Deactivated:
		return loginDeactivated
	case l.Linked:
		return loginLinked
	case len(d.Accounts(tx, name)) > 0:
		return personListed
	case name == "" && taken:
		return nameTaken
	case name == "" && d.someoneLacksEmail:
		return listedWithoutEmail
	}
	return ""
}

// Unlink is a person's own way to end the link of either of its accounts. tx must
// hold [Lock].
func (d *Directory) Unlink(tx *store.Tx, account Account) Refusal {
	return d.unlink(tx, account, false)
}

// ForceUnlink is the operator's. It also frees a person whose linked account was
// deactivated to link another.
func (d *Directory) ForceUnlink(tx *store.Tx, account Account) Refusal {
	return d.unlink(tx, account, true)
}

func (d *Directory) unlink(tx *store.Tx, account Account, operator bool) Refusal {
	l := d.login(tx, account)
	if !account.isLogin() {
		l = d.linkedTo(tx, account)
	}
	switch {
	case l.Chat == "", !l.Linked && !operator:
		return "No Slack account is linked."
	case !operator && d.identifyLogin(tx, l.Account).Deactivated:
		return loginDeactivated
	}
	entry := auditEntry{Event: event.AccountUnlinked, Person: d.nameOf(tx, l), Account: l.Account, Email: l.Email, Linked: l.Chat, By: string(account)}
	if l.Linked = false; operator {
		l.Chat, entry.By = "", "operator"
	}
	logins.Put(tx, l)
	audit(tx, entry)
	return ""
}
