package identity

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

var ties = store.Table[tie]("identity.ties")

// A tie lists what was ever shown to be in the same hands as an account or an address.
// It is never removed, and gives nobody a right.
type tie struct {
	From string   `json:"from"`
	To   []string `json:"to"`
}

func (t tie) Key() string      { return t.From }
func (t tie) Lock() store.Lock { return Lock }

// tieUp reports whether the tie is new.
func tieUp(tx *store.Tx, a, b string) (added bool) {
	for _, ends := range [][2]string{{a, b}, {b, a}} {
		if t, _ := ties.Get(tx, ends[0]); !slices.Contains(t.To, ends[1]) {
			ties.Put(tx, tie{ends[0], append(t.To, ends[1])})
			added = true
		}
	}
	return added
}

// Kin returns p with every account that may be the same human's, by any chain of
// sign-ins, addresses, links and listings, past or present. Use it to keep someone
// out, never to let them in.
func (d *Directory) Kin(tx *store.Tx, p Person) Person {
	// Ties outlast the provider that showed them.
	if d.provider.Issuer == "" && len(ties.Scan(tx, store.Range{Limit: 1})) == 0 {
		return p
	}
	var found []string
	add := func(more ...string) {
		for _, node := range more {
			if node != "" && !slices.Contains(found, node) {
				found = append(found, node)
			}
		}
	}
	addPerson := func(name string, accounts []Account) {
		add(d.addressOf(name))
		for _, account := range slices.Concat(accounts, d.Accounts(tx, name)) {
			add(string(account))
		}
	}
	addPerson(p.Name, p.Accounts)
	kin := Person{Name: p.Name}
	for i := 0; i < len(found); i++ {
		node := found[i]
		t, _ := ties.Get(tx, node)
		add(t.To...)
		if strings.Contains(node, "@") {
			addPerson(d.byLabel[node], nil)
			continue
		}
		holder := d.Identify(tx, Account(node)).Person
		addPerson(holder.Name, holder.Accounts)
		kin.Accounts = append(kin.Accounts, Account(node))
	}
	return kin
}
