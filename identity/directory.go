// Package identity says which person an account is, and which roles they hold.
//
// An account reaches this package only from an authenticated delivery, and a
// person only from the operator's directory: nothing that anyone types can name
// either. An account that the directory does not know, or that has been
// deactivated, is nobody and holds no role.
package identity

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// An Account is an ID that the chat system vouches for.
type Account string

// A Person is one human, however many accounts they have.
type Person struct {
	Name     string    `json:"name"`
	Accounts []Account `json:"accounts"`
}

// Is reports whether p and other are the same human, by name or by any account.
// Either is enough, so renaming a person or moving an account does not make two.
func (p Person) Is(other Person) bool {
	if p.Name != "" && p.Name == other.Name {
		return true
	}
	return slices.ContainsFunc(p.Accounts, func(a Account) bool { return slices.Contains(other.Accounts, a) })
}

// A Caller is an account together with what the directory says of it now.
type Caller struct {
	Account Account
	// Person has no name if the account is nobody's.
	Person      Person
	Deactivated bool
}

// Known reports whether the caller is someone.
func (c Caller) Known() bool { return c.Person.Name != "" && !c.Deactivated }

// A Directory is an immutable snapshot of people and roles. Its methods take a
// transaction because what the chat system has reported, such as a deactivation,
// is kept in the store.
type Directory struct {
	people map[string]Person
	owners map[Account]string
	roles  map[string][]string
}

// NewDirectory builds a directory from people, and the names that fill each role.
func NewDirectory(people []Person, roles map[string][]string) (*Directory, error) {
	d := &Directory{people: map[string]Person{}, owners: map[Account]string{}, roles: map[string][]string{}}
	for _, p := range people {
		if _, twice := d.people[p.Name]; twice || p.Name == "" {
			return nil, fmt.Errorf("the name %q is empty or given twice", p.Name)
		}
		d.people[p.Name] = Person{p.Name, slices.Clone(p.Accounts)}
		for _, account := range p.Accounts {
			if owner, taken := d.owners[account]; taken && owner != p.Name {
				return nil, fmt.Errorf("account %s belongs to both %s and %s", account, owner, p.Name)
			}
			d.owners[account] = p.Name
		}
	}
	for role, names := range roles {
		for _, name := range names {
			if _, ok := d.people[name]; !ok {
				return nil, fmt.Errorf("role %s names %s, who is not in the directory", role, name)
			}
		}
		d.roles[role] = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	return d, nil
}

// Identify looks up an account.
func (d *Directory) Identify(tx *store.Tx, account Account) Caller {
	name, ok := d.owners[account]
	if !ok {
		return Caller{Account: account, Person: Person{Accounts: []Account{account}}}
	}
	return Caller{Account: account, Person: d.people[name], Deactivated: Deactivated(tx, account)}
}

// Holds reports whether caller holds any of roles.
func (d *Directory) Holds(_ *store.Tx, caller Caller, roles []string) bool {
	return caller.Known() && slices.ContainsFunc(roles, func(role string) bool {
		_, found := slices.BinarySearch(d.roles[role], caller.Person.Name)
		return found
	})
}

// Holders lists, by name, the people who hold any of roles, each with the
// accounts that they can still use. Someone with none is left out.
func (d *Directory) Holders(tx *store.Tx, roles []string) []Person {
	var names []string
	for _, role := range roles {
		names = append(names, d.roles[role]...)
	}
	slices.Sort(names)
	var holders []Person
	for _, name := range slices.Compact(names) {
		if p := d.Active(tx, name); len(p.Accounts) > 0 {
			holders = append(holders, p)
		}
	}
	return holders
}

// Active returns the named person with the accounts that they can still use.
func (d *Directory) Active(tx *store.Tx, name string) Person {
	accounts := slices.Clone(d.people[name].Accounts)
	return Person{name, slices.DeleteFunc(accounts, func(a Account) bool { return Deactivated(tx, a) })}
}
