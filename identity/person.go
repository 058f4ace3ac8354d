// Package identity says which person an account is, and which roles they hold.
//
// An account reaches this package only from an authenticated delivery, and a
// person only from the operator's directory or provider: nothing that anyone types can
// name either. An account that the directory does not know, or that has been
// deactivated, is nobody and holds no role.
//
// A person listed by e-mail alone is pinned to the first full member reported with
// that address, and is that account while it stays one. Later changes to anyone's
// address move nothing; only the operator can, by listing an account. A group fills a
// role only with people in the directory, and only while its membership is fresh.
//
// With a [Provider], a login (one subject there) is an account too. It is pinned to the
// verified address of its first sign-in, and is the person listed with that address. If
// nobody is, it becomes a person of its own by linking a chat account. What the operator
// wrote outranks every link, and [Directory.Kin] remembers all that was ever one human's.
package identity

import "slices"

// An Account is an ID that the chat system, or the identity provider, vouches for.
type Account string

const maxAccount = 64 // bytes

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
	Service     bool
}

// Known reports whether the caller is a person who can act.
func (c Caller) Known() bool { return c.Person.Name != "" && !c.Deactivated && !c.Service }
