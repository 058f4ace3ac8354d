package identity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

// A Listing is the operator's entry for one person.
type Listing struct {
	Name     string
	Accounts []Account
	// Email is what the person signs in with. It also finds their account, but only if
	// Accounts is empty.
	Email string
	// Service marks a program. It can be a requester, and holds no role.
	Service bool
}

// A Role is filled by people, named directly or through groups: the chat system's, or
// the identity provider's.
type Role struct {
	People         []string
	Groups         []string
	ProviderGroups []string
}

// A Directory is an immutable snapshot of people and roles. Its methods take a
// transaction because what the chat system has reported is kept in the store.
type Directory struct {
	people    map[string]Listing
	byAccount map[Account]string
	byEmail   map[string]string
	byLabel   map[string]string // people, by name or address in lower case
	emails    map[string]string // by name
	roles     map[string]Role
	readers   map[string][]string // roles, by the label of data that they read

	lastKnown bool // groups do not lapse

	provider Provider
	// someoneLacksEmail is set if someone is listed without an address, and so could be any login.
	someoneLacksEmail bool
}

// NewDirectory builds a directory. It refuses one that is ambiguous.
func NewDirectory(people []Listing, roles map[string]Role) (*Directory, error) {
	d := &Directory{
		people: map[string]Listing{}, roles: map[string]Role{}, emails: map[string]string{},
		byAccount: map[Account]string{}, byEmail: map[string]string{}, byLabel: map[string]string{},
	}
	for _, p := range people {
		if err := d.add(p); err != nil {
			return nil, err
		}
	}
	for name, role := range roles {
		for _, person := range role.People {
			if listed, ok := d.people[person]; !ok || listed.Service {
				return nil, fmt.Errorf("role %s names %s, who is not a person in the directory", name, person)
			}
		}
		d.roles[name] = Role{slices.Sorted(slices.Values(role.People)), slices.Clone(role.Groups), slices.Clone(role.ProviderGroups)}
	}
	return d, nil
}

func (d *Directory) add(p Listing) error {
	if _, twice := d.people[p.Name]; twice || p.Name == "" {
		return fmt.Errorf("the name %q is empty or given twice", p.Name)
	}
	p.Accounts, p.Email = slices.Clone(p.Accounts), foldEmail(p.Email)
	d.emails[p.Name], d.someoneLacksEmail = p.Email, d.someoneLacksEmail || p.Email == "" && !p.Service
	for _, label := range []string{foldEmail(p.Name), p.Email} {
		if owner, taken := d.byLabel[label]; label == "" || taken && owner != p.Name {
			d.byLabel[label] = "" // it could be either, so it is nobody
		} else {
			d.byLabel[label] = p.Name
		}
	}
	for _, account := range p.Accounts {
		if owner := cmp.Or(d.byAccount[account], p.Name); owner != p.Name {
			return fmt.Errorf("account %s belongs to both %s and %s", account, owner, p.Name)
		}
		d.byAccount[account], p.Email = p.Name, ""
	}
	if p.Email != "" {
		if owner, taken := d.byEmail[p.Email]; taken {
			return fmt.Errorf("%s is the address of both %s and %s", p.Email, owner, p.Name)
		}
		d.byEmail[p.Email] = p.Name
	}
	d.people[p.Name] = p
	return nil
}

// foldEmail lowers ASCII only: Unicode's folding would let the Kelvin sign pass for a k.
func foldEmail(email string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, strings.TrimSpace(email))
}

// Identify looks up an account.
func (d *Directory) Identify(tx *store.Tx, account Account) Caller {
	if account.isLogin() {
		return d.identifyLogin(tx, account)
	}
	known, _ := reports.Get(tx, string(account))
	name := d.ownerOrLink(tx, account, known)
	accounts := slices.Concat([]Account{account, known.Alias}, d.people[name].Accounts)
	slices.Sort(accounts)
	accounts = slices.DeleteFunc(slices.Compact(accounts), func(a Account) bool { return a == "" })
	return Caller{Account: account, Person: Person{name, accounts}, Deactivated: known.Deactivated, Service: d.people[name].Service}
}

// Find returns the name of the person whom a record of another system means by a name,
// an e-mail address or an account, or "". That proves nothing about who is calling.
func (d *Directory) Find(tx *store.Tx, label string) string {
	name := d.byLabel[foldEmail(label)]
	if name == "" && label != "" && len(label) <= maxAccount {
		name = d.Identify(tx, Account(label)).Person.Name
	}
	if name == "" && len(label) <= maxEmail {
		name = d.nameOf(tx, d.loginAt(tx, foldEmail(label)))
	}
	if d.people[name].Service {
		return ""
	}
	return name
}

// IsService reports whether name is a program's.
func (d *Directory) IsService(name string) bool { return d.people[name].Service }

// ListsService reports whether account is a program's. It needs no transaction, so a door
// can pass over other programs' posts at no cost.
func (d *Directory) ListsService(account Account) bool { return d.IsService(d.byAccount[account]) }

// owner lets what the operator wrote outrank what the chat system said.
func (d *Directory) owner(account Account, known report) string {
	if listed := cmp.Or(d.byAccount[account], d.byAccount[known.Alias]); listed != "" || known.Demoted {
		return listed
	}
	return d.byEmail[known.Pinned]
}

// Holds reports whether caller holds any of roles.
func (d *Directory) Holds(tx *store.Tx, caller Caller, roles []string) bool {
	return caller.Known() && slices.ContainsFunc(roles, func(name string) bool {
		role := d.roles[name]
		_, listed := slices.BinarySearch(role.People, caller.Person.Name)
		return listed || d.inAny(tx, caller.Person, role.Groups) || d.inProviderGroup(tx, caller.Person.Name, role.ProviderGroups)
	})
}

// Roles lists, in order, the roles that caller holds.
func (d *Directory) Roles(tx *store.Tx, caller Caller) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.roles)), func(role string) bool { return !d.Holds(tx, caller, []string{role}) })
}

// Holders lists, by name, the people who hold any of roles or are among also, each with
// the chat accounts that they can use. Someone who can use none is left out.
func (d *Directory) Holders(tx *store.Tx, roles []string, also ...string) []Person {
	names := slices.DeleteFunc(slices.Clone(also), func(name string) bool { return d.people[name].Name == "" && d.loginOf(tx, name).Email == "" })
	for _, name := range roles {
		names = append(names, d.roles[name].People...)
		for _, group := range d.roles[name].ProviderGroups {
			names = append(names, d.providerMembers(tx, group)...)
		}
		for _, group := range d.roles[name].Groups {
			for _, account := range d.members(tx, group) {
				if member := d.Identify(tx, account); member.Known() {
					names = append(names, member.Person.Name)
				}
			}
		}
	}
	slices.Sort(names)
	var holders []Person
	for _, name := range slices.Compact(names) {
		all := d.Accounts(tx, name)
		active := slices.DeleteFunc(slices.Clone(all), func(a Account) bool { return d.Identify(tx, a).Deactivated })
		_, pinned := pins.Get(tx, d.people[name].Email)
		if len(active) > 0 || len(all) == 0 && !pinned && !d.identifyLogin(tx, d.loginOf(tx, name).Account).Deactivated { // their account may still be found
			holders = append(holders, Person{name, active})
		}
	}
	return holders
}

// Accounts returns the named person's chat accounts: listed, pinned or linked.
func (d *Directory) Accounts(tx *store.Tx, name string) (accounts []Account) {
	p := d.people[name]
	if len(p.Accounts) > 0 || name == "" {
		return slices.Clone(p.Accounts)
	}
	pinned, _ := pins.Get(tx, p.Email)
	for _, account := range slices.Compact([]Account{pinned.Account, d.loginOf(tx, name).Chat}) {
		if account != "" && d.Identify(tx, account).Person.Name == name {
			accounts = append(accounts, account)
		}
	}
	return accounts
}
