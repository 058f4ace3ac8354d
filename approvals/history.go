package approvals

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// withLogin returns the caller's person with the account that they sign in with, too.
func withLogin(tx *store.Tx, dir *identity.Directory, caller identity.Caller) identity.Person {
	person := caller.Person
	if login, found := dir.Login(tx, person.Name); found && login.Person == person.Name {
		person.Accounts = append(slices.Clone(person.Accounts), login.Account)
	}
	return person
}

// involves reports whether person asked for r or had their say on it: under the name that
// they have now, or under any name from an account that is theirs now.
func (r record) involves(person identity.Person) bool {
	cast := func(v Vote) bool { return slices.Contains(person.Accounts, v.Account) }
	return r.requestedBy(person) || slices.Contains(r.participants(), person.Name) ||
		slices.ContainsFunc(r.Votes, cast) || r.Closing != nil && cast(*r.Closing)
}

// ActionNames lists, in order, the actions of the current policy and all that were ever proposed.
func (s *Service) ActionNames(tx *store.Tx) []string {
	all := mapSlice(s.cfg.Policy().Actions, (*Action).Name)
	for _, d := range definitions.Scan(tx, store.Range{}) {
		var action struct {
			Name string `json:"name"`
		}
		if json.Unmarshal(d.Definition, &action) == nil && action.Name != "" {
			all = append(all, action.Name)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
