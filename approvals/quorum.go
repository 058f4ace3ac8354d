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
	among := slices.Concat(n.Roles, n.People)
	if len(among) == 0 {
		return "someone whom the facts name, and they name nobody in the directory"
	}
	if len(n.Roles) == 0 && n.Count == 1 {
		return strings.Join(among, " or ")
	}
	who := "1 person"
	if n.Count != 1 {
		who = fmt.Sprintf("%d people", n.Count)
	}
	return who + " from " + strings.Join(among, " or ")
}

func (n Need) admits(tx *store.Tx, dir *identity.Directory, caller identity.Caller) bool {
	return caller.Known() && slices.Contains(n.People, caller.Person.Name) || dir.Holds(tx, caller, n.Roles)
}

func describeNeeds(needs []Need) string {
	var parts []string
	for _, n := range needs {
		parts = append(parts, n.String())
	}
	return strings.Join(parts, " and ")
}

// anySeat admits whoever one of needs does.
func anySeat(needs []Need) (all Need) {
	for _, n := range needs {
		all.Roles, all.People = union(all.Roles, n.Roles), union(all.People, n.People)
	}
	return all
}

// widen opens every seat to more roles.
func widen(needs []Need, roles []string) []Need {
	wider := slices.Clone(needs)
	for i := range wider {
		wider[i].Roles = union(wider[i].Roles, roles)
	}
	return wider
}

func (r record) requestedBy(person identity.Person) bool {
	return slices.ContainsFunc(r.Requesters, person.Is)
}

// barred returns the requesters, each with every account that may be theirs.
func (r record) barred(tx *store.Tx, dir *identity.Directory) (people []identity.Person) {
	for _, person := range r.Requesters {
		people = append(people, dir.Kin(tx, person))
	}
	return people
}

func (r record) votedOnBy(tx *store.Tx, dir *identity.Directory, person identity.Person) bool {
	return slices.ContainsFunc(r.Votes, func(v Vote) bool {
		return person.Is(dir.Kin(tx, identity.Person{Name: v.Person, Accounts: []identity.Account{v.Account}}))
	})
}

// seek notes on r who could approve it, and reports whether they are enough.
func (r *record) seek(tx *store.Tx, dir *identity.Directory) bool {
	r.Deciders = nil
	var candidates []identity.Caller
	all, barred := anySeat(r.Needs), r.barred(tx, dir)
	for _, person := range dir.Holders(tx, all.Roles, all.People...) {
		if !slices.ContainsFunc(barred, person.Is) {
			r.Deciders = append(r.Deciders, person)
			candidates = append(candidates, identity.Caller{Person: person})
		}
	}
	return met(tx, dir, r.Needs, candidates)
}

// carried counts votes for r against needs as the directory stands now. A vote
// counts if its account is still the same person's, and they are no requester and
// no earlier voter.
func (r record) carried(tx *store.Tx, dir *identity.Directory, needs []Need, votes []Vote) bool {
	var voters []identity.Caller
	barred := r.barred(tx, dir)
	for _, v := range votes {
		if voter := dir.Identify(tx, v.Account); voter.Person.Name == v.Person && !slices.ContainsFunc(barred, voter.Person.Is) {
			voters, barred = append(voters, voter), append(barred, dir.Kin(tx, voter.Person))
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
			if asked[i] || !seat.admits(tx, dir, person) {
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
