package identity

import (
	"cmp"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Login is what is on record of someone's sign-ins.
type Login struct {
	Account Account `json:"account"`
	// Person is empty while the login is nobody's.
	Person string `json:"person,omitempty"`
	Email  string `json:"email"`
	// Since is its first sign-in, or the first after a reset.
	Since  time.Time `json:"since"`
	Last   time.Time `json:"last"`
	Linked Account   `json:"linked,omitempty"`
	// Groups count until Lapses.
	Groups []string  `json:"groups,omitempty"`
	Lapses time.Time `json:"lapses"`
}

func (d *Directory) describe(tx *store.Tx, l login) Login {
	view := Login{
		Account: l.Account, Person: d.nameOf(tx, l), Email: l.Email, Since: l.Since, Last: l.Refreshed,
		Groups: d.freshGroups(tx, l), Lapses: d.groupsLapseAt(l),
	}
	if l.Linked {
		view.Linked = l.Chat
	}
	return view
}

// Login finds a login by its account, its address, its person's name or the chat
// account that it has linked.
func (d *Directory) Login(tx *store.Tx, label string) (Login, bool) {
	if len(label) > maxEmail*4 {
		return Login{}, false
	}
	l := d.login(tx, Account(label))
	if l.Email == "" {
		l = d.linkedTo(tx, Account(label))
	}
	if l.Email == "" {
		l = d.loginAt(tx, cmp.Or(d.emails[d.byLabel[foldEmail(label)]], foldEmail(label)))
	}
	return d.describe(tx, l), l.Email != ""
}

// Logins lists, by address, all who have signed in at the provider.
func (d *Directory) Logins(tx *store.Tx) (all []Login) {
	for _, held := range addresses.Scan(tx, store.Range{}) {
		if l := d.login(tx, held.Login); l.Email != "" {
			all = append(all, d.describe(tx, l))
		}
	}
	return all
}

// Reset is the operator's way to free a login's address, link and groups. Its next
// sign-in is matched anew. tx must hold [Lock].
func (d *Directory) Reset(tx *store.Tx, account Account) {
	l := d.login(tx, account)
	if l.Email == "" {
		return
	}
	name := d.nameOf(tx, l)
	audit(tx, auditEntry{Event: event.SignInReset, Person: name, Account: account, Email: l.Email, Linked: l.Chat})
	setGroups(tx, &l, name, nil, event.ProviderGroupsChanged)
	addresses.Delete(tx, address{Email: l.Email})
	logins.Delete(tx, l)
}
