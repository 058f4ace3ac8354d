package identity

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const (
	linkTime    = 10 * time.Minute // how long someone has to finish linking an account
	codeLength  = 8                // of 32 characters each
	maxAttempts = 3                // the most tries at a link's code
)

var (
	pendingLinks = store.Table[pendingLink]("identity.offers")
	linkExpiries = store.Queue[Account]("identity.offer")
)

// A pendingLink is a link under way. It takes three steps: an account asks for a ticket, a
// login trades the ticket for a code, and the same account gives the code back. So a
// forwarded ticket yields a code that its reader's account cannot use, and its sender
// does not see; and a forwarded code is of no use to any other account.
type pendingLink struct {
	Chat     Account   `json:"chat"`
	Ticket   string    `json:"ticket"` // hashed, like Code
	Expires  time.Time `json:"expires"`
	Login    Account   `json:"login,omitempty"`
	Code     string    `json:"code,omitempty"`
	Attempts int       `json:"attempts,omitzero"`
}

func (o pendingLink) Key() string      { return string(o.Chat) }
func (o pendingLink) Lock() store.Lock { return Lock }

func (o pendingLink) live(tx *store.Tx) bool {
	return tx.Now().Before(o.Expires) && o.Expires.Add(-linkTime).After(store.Restored(tx))
}

const (
	noTicket      Refusal = "This link has expired or has been used. Ask for a new one in Slack."
	noPendingLink Refusal = "This Slack account has no link under way. A code works only for the account that asked for the link, and only for ten minutes."
	wrongCode     Refusal = "That is not the code. Check it against the page and try again."
	lastCode      Refusal = "That is not the code, and it was the last try. Start again."
)

func matchesHash(hashed, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(hashed), []byte(digest(secret))) == 1
}

// BeginLink returns a ticket for p's account, in place of any that it had. tx must
// hold [Lock], as for the other steps.
func (d *Directory) BeginLink(tx *store.Tx, p Profile) (ticket string, _ Refusal) {
	if refusal := d.checkProfileForLink(tx, p); refusal != "" {
		return "", refusal
	}
	ticket = string(p.Account) + "-" + rand.Text()
	o := pendingLink{Chat: p.Account, Ticket: digest(ticket), Expires: tx.Now().Add(linkTime)}
	pendingLinks.Put(tx, o)
	linkExpiries.At(tx, o.Expires, o.Chat)
	return ticket, ""
}

func (d *Directory) checkProfileForLink(tx *store.Tx, p Profile) Refusal {
	refusal := d.checkAccountForLink(tx, p.Account)
	if refusal == "" && (!p.Member || p.Deactivated) {
		return notAMember
	}
	return refusal
}

// Ticket returns the chat account that a ticket is for, if account's login could use it.
func (d *Directory) Ticket(tx *store.Tx, ticket string, account Account) (Account, Refusal) {
	chat, _, _ := strings.Cut(ticket, "-")
	if chat == "" || len(chat) > maxAccount {
		return "", noTicket
	}
	o, _ := pendingLinks.Get(tx, chat)
	if !matchesHash(o.Ticket, ticket) || !o.live(tx) || o.Login != "" {
		return "", noTicket
	}
	return o.Chat, cmp.Or(d.checkAccountForLink(tx, o.Chat), d.checkLoginForLink(tx, d.login(tx, account)))
}

// ClaimLink uses up a ticket, and returns the code for account's eyes only.
func (d *Directory) ClaimLink(tx *store.Tx, ticket string, account Account) (code string, _ Refusal) {
	chat, refusal := d.Ticket(tx, ticket, account)
	if refusal != "" {
		return "", refusal
	}
	o, _ := pendingLinks.Get(tx, string(chat))
	code = rand.Text()[:codeLength]
	o.Login, o.Code = account, digest(o.Ticket+code)
	pendingLinks.Put(tx, o)
	return code[:codeLength/2] + "-" + code[codeLength/2:], ""
}

// A code has no 0, 1 or 8, so those are misread letters.
var normalizeCode = strings.NewReplacer("-", "", " ", "", "`", "", "0", "O", "1", "I", "8", "B")

// FinishLink links p's account if code is the one made from its own ticket, and returns
// the address of the login.
func (d *Directory) FinishLink(tx *store.Tx, p Profile, code string) (email string, _ Refusal) {
	o, _ := pendingLinks.Get(tx, string(p.Account))
	if !o.live(tx) {
		return "", noPendingLink
	}
	l := d.login(tx, o.Login)
	refusal := cmp.Or(d.checkProfileForLink(tx, p), d.checkLoginForLink(tx, l))
	pendingLinks.Delete(tx, o)
	if !matchesHash(o.Code, o.Ticket+normalizeCode.Replace(strings.ToUpper(code))) {
		refusal = lastCode
		if o.Attempts++; o.Attempts < maxAttempts {
			refusal = wrongCode
			pendingLinks.Put(tx, o)
		}
	}
	if refusal != "" {
		audit(tx, auditEntry{Event: event.LinkRefused, Account: p.Account, Reason: string(refusal)})
		return "", refusal
	}
	l.Chat, l.Linked, l.LinkedAt = p.Account, true, tx.Now()
	l.Person = d.nameOf(tx, l)
	logins.Put(tx, l)
	links.Put(tx, link{p.Account, l.Account})
	addAlias(tx, string(l.Account), string(p.Account))
	audit(tx, auditEntry{Event: event.AccountLinked, Person: l.Person, Account: l.Account, Email: l.Email, Linked: p.Account})
	d.learn(tx, p)
	return l.Email, ""
}
