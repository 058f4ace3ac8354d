package identity

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Profile is what the chat system says of an account.
type Profile struct {
	Account Account
	// Alias is the same account's ID across the organisation, if that differs.
	Alias Account
	Email string
	// Member is set for a full member of our own workspace. Nobody else's address counts.
	Member      bool
	Deactivated bool
}

// Lock must be held to change who is who, which happens seldom.
const Lock store.Lock = "identity/profiles"

var (
	reports = store.Table[report]("identity.accounts")
	pins    = store.Table[pin]("identity.pins")
)

// A report is kept only for an account with something to say about it.
type report struct {
	Account     Account `json:"account"`
	Alias       Account `json:"alias,omitempty"`
	Pinned      string  `json:"pinned,omitempty"` // the address that it was pinned by
	Demoted     bool    `json:"demoted,omitzero"` // pinned or linked, but no longer a full member
	Deactivated bool    `json:"deactivated,omitzero"`
}

func (r report) Key() string      { return string(r.Account) }
func (r report) Lock() store.Lock { return Lock }

// A pin is never removed, so an address cannot come to mean another account.
type pin struct {
	Email   string  `json:"email"`
	Account Account `json:"account"`
}

func (p pin) Key() string      { return p.Email }
func (p pin) Lock() store.Lock { return Lock }

// Learn records a profile. If it holds no news, nothing is committed.
func (d *Directory) Learn(ctx context.Context, s *store.Store, p Profile) error {
	return s.Update(ctx, []store.Lock{Lock}, func(tx *store.Tx) error { d.learn(tx, p); return nil })
}

func (d *Directory) learn(tx *store.Tx, p Profile) {
	was, _ := reports.Get(tx, string(p.Account))
	was.Account = p.Account
	is := report{Account: p.Account, Alias: p.Alias, Pinned: was.Pinned, Deactivated: p.Deactivated}
	// Slack says little of a deactivated account, and it is nobody in any case.
	_, linked := links.Get(tx, string(p.Account))
	is.Demoted = (is.Pinned != "" || linked) && !p.Member && !p.Deactivated

	email := foldEmail(p.Email)
	if name := d.byEmail[email]; name != "" && p.Member && !p.Deactivated && d.owner(p.Account, is) == "" {
		if first, taken := pins.Get(tx, email); !taken || first.Account == p.Account {
			is.Pinned = email
			pins.Put(tx, pin{email, p.Account})
			audit(tx, auditEntry{Event: event.AccountPinned, Person: name, Account: p.Account})
		}
	}
	name := cmp.Or(d.ownerOrLink(tx, p.Account, is), d.ownerOrLink(tx, p.Account, was))
	if is == was || name == "" && !linked && was == (report{Account: p.Account}) {
		return
	}
	reports.Put(tx, is)
	if is.Demoted != was.Demoted && !is.Deactivated {
		change := map[bool]event.Name{true: event.AccountDemoted, false: event.AccountPromoted}[is.Demoted]
		audit(tx, auditEntry{Event: change, Person: name, Account: p.Account})
	}
	if is.Deactivated != was.Deactivated {
		change := map[bool]event.Name{true: event.AccountDeactivated, false: event.AccountReactivated}[is.Deactivated]
		audit(tx, auditEntry{Event: change, Person: name, Account: p.Account})
		if p.Alias != "" {
			twin, _ := reports.Get(tx, string(p.Alias))
			twin.Account, twin.Alias, twin.Deactivated = p.Alias, p.Account, p.Deactivated
			reports.Put(tx, twin)
		}
	}
}

// Unpinned lists, in order, the addresses of those whose account is yet to be found.
func (d *Directory) Unpinned(tx *store.Tx) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.byEmail)), func(email string) bool {
		_, pinned := pins.Get(tx, email)
		return pinned
	})
}
