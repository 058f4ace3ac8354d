package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/store"
)

const loginPrefix = "oidc:"

// A Provider is the company's identity provider.
type Provider struct {
	Issuer string
	// GroupsLast is how long the groups of a sign-in count without another.
	GroupsLast time.Duration
	// LinkCommand is what a person sends in the chat system to link their account.
	LinkCommand string
	// SignInPage is the address at which a person renews their groups. If it is set, they
	// are warned before those lapse; see [HandleLapseWarnings].
	SignInPage string
}

// WithProvider returns a directory that also knows those who have signed in at p.
func (d *Directory) WithProvider(p Provider) *Directory {
	with := *d
	with.provider = p
	return &with
}

// Advice tells the holder of an account that is nobody's what to do about it.
func (d *Directory) Advice(account Account) string {
	lead := "If it should be"
	if d.provider.Issuer != "" && !d.someoneLacksEmail {
		lead = "To join with your company sign-in, send " + d.provider.LinkCommand + ". If that does not work"
	}
	return lead + ", send your admin this account ID: " + string(account) + "."
}

// LoginAccount is the account of a provider's subject. It is no chat system's ID.
func LoginAccount(issuer, subject string) Account {
	return Account(loginPrefix + digest(digest(issuer)+subject))
}

// isLogin reports whether the provider vouches for a, rather than the chat system.
func (a Account) isLogin() bool { return strings.HasPrefix(string(a), loginPrefix) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

var (
	logins    = store.Table[login]("identity.logins")
	addresses = store.Table[address]("identity.addresses")
)

// A login is one subject of one provider.
type login struct {
	Account Account `json:"account"`
	Issuer  string  `json:"issuer"`
	// Email is the address of its first sign-in, and says who it is ever after.
	Email string    `json:"email"`
	Since time.Time `json:"since"`
	// Person is who it was last seen to be, for a timer's audit record alone.
	Person string `json:"person,omitempty"`

	// Chat is the account that it linked last. That is kept when the person unlinks it,
	// so that its deactivation still counts.
	Chat     Account   `json:"chat,omitempty"`
	Linked   bool      `json:"linked,omitzero"`
	LinkedAt time.Time `json:"linked_at,omitzero"`

	Groups    []string  `json:"groups,omitempty"` // those that filled a role
	Refreshed time.Time `json:"refreshed"`
	Lapses    time.Time `json:"lapses"`
	// Warned is set once the person has been told to renew these groups.
	Warned bool `json:"warned,omitzero"`
	// Lapsed are the groups that it had until they lapsed. They count only for [Directory.LastKnown].
	Lapsed []string `json:"lapsed,omitempty"`
}

func (l login) Key() string      { return string(l.Account) }
func (l login) Lock() store.Lock { return Lock }

// An address belongs to the first login that proved it.
type address struct {
	Email string  `json:"email"`
	Login Account `json:"login"`
}

func (a address) Key() string      { return a.Email }
func (a address) Lock() store.Lock { return Lock }

// login returns the zero login for one that does not count: it was reset, or is of
// another provider than today's.
func (d *Directory) login(tx *store.Tx, account Account) login {
	if d.provider.Issuer == "" || account == "" {
		return login{}
	}
	l, _ := logins.Get(tx, string(account))
	if l.Issuer != d.provider.Issuer {
		return login{}
	}
	// A link or a group in a backup may have been taken away since.
	restored := store.Restored(tx)
	l.Linked = l.Linked && l.LinkedAt.After(restored)
	if !l.Refreshed.After(restored) {
		l.Lapses = restored
	}
	return l
}

func (d *Directory) loginAt(tx *store.Tx, email string) login {
	if d.provider.Issuer == "" || email == "" {
		return login{}
	}
	held, _ := addresses.Get(tx, email)
	return d.login(tx, held.Login)
}

// addressOf returns the address at which the named person would sign in. Someone who
// is not listed has it for a name.
func (d *Directory) addressOf(name string) string {
	if _, listed := d.people[name]; listed {
		return d.emails[name]
	}
	return name
}

func (d *Directory) loginOf(tx *store.Tx, name string) login {
	if l := d.loginAt(tx, d.addressOf(name)); d.nameOf(tx, l) == name {
		return l
	}
	return login{}
}

// nameOf says who a login is: the person listed with its address, or else a person of
// its own. The second takes proof that it is not a listed person over again: each of
// them has another address, and it has linked a full member's account that is none of theirs.
func (d *Directory) nameOf(tx *store.Tx, l login) string {
	if l.Email == "" {
		return ""
	}
	if name, listed := d.byLabel[l.Email]; listed {
		if d.emails[name] != l.Email {
			return "" // it is only spelled like a name, or two people have it
		}
		return name
	}
	if !l.Linked || d.someoneLacksEmail {
		return ""
	}
	if known, _ := reports.Get(tx, string(l.Chat)); known.Demoted || d.owner(l.Chat, known) != "" {
		return ""
	}
	return l.Email
}

// identifyLogin holds a sign-in to the fate of its person's chat accounts.
func (d *Directory) identifyLogin(tx *store.Tx, account Account) Caller {
	l := d.login(tx, account)
	name := d.nameOf(tx, l)
	caller := Caller{Account: account, Person: Person{name, append(d.Accounts(tx, name), account)}}
	for _, chat := range d.Behind(tx, account) {
		known, _ := reports.Get(tx, string(chat))
		if caller.Deactivated = known.Deactivated || known.Demoted && d.owner(chat, known) == ""; !caller.Deactivated {
			break
		}
	}
	return caller
}

// Behind returns the chat accounts that must be looked up before account is judged.
// A login is deactivated once all of its are.
func (d *Directory) Behind(tx *store.Tx, account Account) []Account {
	if !account.isLogin() {
		return []Account{account}
	}
	l := d.login(tx, account)
	name := d.nameOf(tx, l)
	if accounts := d.Accounts(tx, name); len(accounts) > 0 {
		return accounts
	}
	if pinned, ok := pins.Get(tx, d.people[name].Email); ok {
		return []Account{pinned.Account}
	}
	if l.Chat != "" {
		return []Account{l.Chat}
	}
	return nil
}
