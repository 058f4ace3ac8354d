package approvals

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// String words a need as "2 people from finance".
func (n Need) String() string {
	who := "1 person"
	if n.Count != 1 {
		who = fmt.Sprintf("%d people", n.Count)
	}
	return who + " from " + strings.Join(n.Roles, " or ")
}

func describeNeeds(needs []Need) string {
	var parts []string
	for _, n := range needs {
		parts = append(parts, n.String())
	}
	return strings.Join(parts, " and ")
}

func roles(needs []Need) []string {
	var all []string
	for _, n := range needs {
		all = append(all, n.Roles...)
	}
	return all
}

func (r record) requestedBy(person identity.Person) bool {
	return slices.ContainsFunc(r.Requesters, person.Is)
}

func (r record) votedOnBy(person identity.Person) bool {
	return slices.ContainsFunc(r.Votes, func(v Vote) bool {
		return person.Is(identity.Person{Name: v.Person, Accounts: []identity.Account{v.Account}})
	})
}

// carried counts r's votes against needs as the directory stands now. A vote
// counts if its account is still the same person's, and they are no requester.
func (r record) carried(tx *store.Tx, dir *identity.Directory, needs []Need) bool {
	var voters []identity.Caller
	for _, v := range r.Votes {
		if voter := dir.Identify(tx, v.Account); voter.Person.Name == v.Person && !r.requestedBy(voter.Person) {
			voters = append(voters, voter)
		}
	}
	return met(tx, dir, needs, voters)
}

// met reports whether people can fill every seat of needs, one seat each.
func met(tx *store.Tx, dir *identity.Directory, needs []Need, people []identity.Caller) bool {
	seated := make([]*Need, len(people))
	// fill finds someone for a seat, moving people between seats where that helps.
	var fill func(seat *Need, asked []bool) bool
	fill = func(seat *Need, asked []bool) bool {
		for i, person := range people {
			if asked[i] || !dir.Holds(tx, person, seat.Roles) {
				continue
			}
			asked[i] = true
			if seated[i] == nil || fill(seated[i], asked) {
				seated[i] = seat
				return true
			}
		}
		return false
	}
	for i, need := range needs {
		for range need.Count {
			if !fill(&needs[i], make([]bool, len(people))) {
				return false
			}
		}
	}
	return true
}
