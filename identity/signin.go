package identity

import (
	"net/mail"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const maxEmail = 100 // bytes; an address may become a name

// A Refusal says, to the person concerned, why a sign-in or a link did not count.
// The transaction should still commit, as it may hold an audit record.
type Refusal string

const (
	otherProvider Refusal = "That sign-in is not from the identity provider that is configured."
	noAddress     Refusal = "Your identity provider gave no verified e-mail address that can be used, so Countersign cannot tell who you are."
	addressTaken  Refusal = "Another account at the identity provider has already signed in with your e-mail address. If that account was yours, ask an admin to reset your sign-in."
	addressMoved  Refusal = "Countersign was restored from a backup, which has another e-mail address for you. Ask an admin to reset your sign-in."
)

// Claims are what the provider says of someone who has just signed in.
type Claims struct {
	Issuer, Subject string
	// Email is empty unless it is verified.
	Email  string
	Groups []string
}

// SignIn records a sign-in as [LoginAccount]'s. tx must hold [Lock].
func (d *Directory) SignIn(tx *store.Tx, c Claims) Refusal {
	if c.Issuer == "" || c.Issuer != d.provider.Issuer || c.Subject == "" {
		return otherProvider
	}
	account, email := LoginAccount(c.Issuer, c.Subject), d.usableEmail(c.Email)
	l := d.login(tx, account)
	first := l.Email == ""
	switch {
	case first && email == "":
		audit(tx, auditEntry{Event: event.SignInRefused, Account: account, Reason: string(noAddress)})
		return noAddress
	case first && d.loginAt(tx, email).Email != "":
		audit(tx, auditEntry{Event: event.SignInRefused, Account: account, Email: email, Subject: c.Subject, Reason: string(addressTaken)})
		return addressTaken
	case !first && email != l.Email && !l.Refreshed.After(store.Restored(tx)): // it may have been reset since the backup
		audit(tx, auditEntry{Event: event.SignInRefused, Account: account, Email: email, Subject: c.Subject, Reason: string(addressMoved)})
		return addressMoved
	case first:
		l = login{Account: account, Issuer: c.Issuer, Email: email, Since: tx.Now()}
		addresses.Put(tx, address{email, account})
		audit(tx, auditEntry{Event: event.SignInPinned, Person: d.nameOf(tx, l), Account: account, Email: email, Issuer: c.Issuer, Subject: c.Subject})
	}
	name := d.nameOf(tx, l)
	if email != "" && addAlias(tx, string(account), email) && email != l.Email {
		audit(tx, auditEntry{Event: event.AddressChanged, Person: name, Account: account, Email: email})
	}
	for _, chat := range d.Accounts(tx, name) {
		addAlias(tx, string(account), string(chat))
	}
	d.refreshGroups(tx, &l, name, c.Groups)
	logins.Put(tx, l)
	audit(tx, auditEntry{Event: event.SignedIn, Person: name, Account: account})
	return ""
}

// usableEmail returns "" for an address that is not fit to be a name. Outside ASCII it could
// pass for someone else's, so there it must be listed.
func (d *Directory) usableEmail(email string) string {
	email = foldEmail(email)
	if name := d.byLabel[email]; name != "" && d.emails[name] == email {
		return email
	}
	parsed, err := mail.ParseAddress(email)
	odd := func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }
	if err != nil || parsed.Address != email || len(email) > maxEmail || strings.ContainsFunc(email, odd) {
		return ""
	}
	return email
}
