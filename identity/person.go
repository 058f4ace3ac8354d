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
