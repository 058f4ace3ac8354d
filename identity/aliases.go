package identity

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

var aliases = store.Table[alias]("identity.ties")

// An alias lists all that was ever shown to belong to the same human as an account or an address.
// It is never removed, and gives nobody a right.
type alias struct {
	From string   `json:"from"`
	To   []string `json:"to"`
}

func (t alias) Key() string      { return t.From }
func (t alias) Lock() store.Lock { return Lock }

// addAlias reports whether the alias is new.
func addAlias(tx *store.Tx, a, b string) (added bool) {
	for _, ends := range [][2]string{{a, b}, {b, a}} {
		if t, _ := aliases.Get(tx, ends[0]); !slices.Contains(t.To, ends[1]) {
			aliases.Put(tx, alias{ends[0], append(t.To, ends[1])})
			added = true
		}
	}
	return added
}

// Kin returns p with every account that may be the same human's, by any chain of
// sign-ins, addresses, links and listings, past or present. Use it to keep someone
// out, never to let them in.
func (d *Directory) Kin(tx *store.Tx, p Person) Person {
	// Aliases outlast the provider that showed them.
	if d.provider.Issuer == "" && len(aliases.Scan(tx, store.Range{Limit: 1})) == 0 {
		return p
	}
	kin := Person{Name: p.Name}
	for _, node := range d.ties(tx, p) {
		if !strings.Contains(node, "@") {
			kin.Accounts = append(kin.Accounts, Account(node))
		}
	}
	return kin
}

// ties returns p's accounts and addresses, and all that a chain of aliases and listings leads to.
func (d *Directory) ties(tx *store.Tx, p Person) (found []string) {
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
	for i := 0; i < len(found); i++ {
		node := found[i]
		t, _ := aliases.Get(tx, node)
		add(t.To...)
		if strings.Contains(node, "@") {
			addPerson(d.byLabel[node], nil)
			continue
		}
		holder := d.Identify(tx, Account(node)).Person
		addPerson(holder.Name, holder.Accounts)
	}
	return found
}
