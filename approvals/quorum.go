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

func (r record) requestedBy(person identity.Person) bool {
	return slices.ContainsFunc(r.Requesters, person.Is)
}

// requesterAliases returns the requesters, each with every account that may be theirs.
func (r record) requesterAliases(tx *store.Tx, dir *identity.Directory) []identity.Person {
	return mapSlice(r.Requesters, func(p identity.Person) identity.Person { return dir.Kin(tx, p) })
}

// findDeciders notes on r who could approve it, and reports whether they are enough.
func (r *record) findDeciders(tx *store.Tx, dir *identity.Directory) bool {
	all, requesters := anySeat(r.Needs), r.requesterAliases(tx, dir)
	r.Deciders = filter(dir.Holders(tx, all.Roles, all.People...), func(p identity.Person) bool {
		return !slices.ContainsFunc(requesters, p.Is) && r.readableBy(tx, dir, identity.Caller{Person: p})
	})
	return fillsSeats(tx, dir, r.Needs, mapSlice(r.Deciders, func(p identity.Person) identity.Caller { return identity.Caller{Person: p} }))
}

// countVotes returns those of votes that count for r as the directory stands now, and
// whether they meet its quorum. A vote counts if it meets r's conditions, its account is
// still the same person's, and that person may decide and read it, is no requester and has not counted yet.
func (r record) countVotes(tx *store.Tx, dir *identity.Directory, votes []Vote) (counted []Vote, enough bool) {
	var approvers []identity.Caller
	seats, excluded := anySeat(r.Needs), r.requesterAliases(tx, dir)
	for _, v := range votes {
		approver := dir.Identify(tx, v.Account)
		if approver.Person.Name == v.Person && r.unmetCondition(v) == "" && seats.admits(tx, dir, approver) && r.readableBy(tx, dir, approver) &&
			!slices.ContainsFunc(excluded, approver.Person.Is) {
			counted, approvers, excluded = append(counted, v), append(approvers, approver), append(excluded, dir.Kin(tx, approver.Person))
		}
	}
	return counted, fillsSeats(tx, dir, r.Needs, approvers)
}

// meetsQuorumWith reports whether r has enough votes once this one is cast. It leaves r as it is.
func (r record) meetsQuorumWith(tx *store.Tx, dir *identity.Directory, vote Vote) bool {
	r.replaceVote(vote)
	_, enough := r.countVotes(tx, dir, r.Votes)
	return enough
}

// keepVotes leaves r with only these of its votes, so that nobody else is named as an approver.
func (r *record) keepVotes(counted []Vote) {
	had := r.approvers()
	r.Votes = counted
	r.Uncounted = union(r.Uncounted, filter(had, func(name string) bool { return !slices.Contains(r.approvers(), name) }))
}

// needsSomeoneElse reports whether person has approved r and a second approval of theirs
// would do nothing. It does something after an edit has lowered the quorum: that starts
// nothing by itself, so one of the approvers confirms.
func (r record) needsSomeoneElse(tx *store.Tx, dir *identity.Directory, person identity.Person) bool {
	voted := slices.ContainsFunc(r.Votes, func(v Vote) bool {
		return person.Is(dir.Kin(tx, identity.Person{Name: v.Person, Accounts: []identity.Account{v.Account}}))
	})
	if !voted {
		return false
	}
	_, enough := r.countVotes(tx, dir, r.Votes)
	return !enough
}

// fillsSeats reports whether people can fill every seat of needs, one seat each.
func fillsSeats(tx *store.Tx, dir *identity.Directory, needs []Need, people []identity.Caller) bool {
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
