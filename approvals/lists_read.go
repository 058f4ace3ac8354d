package approvals

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A Page selects up to Limit requests, newest first, starting after the ID Before.
type Page struct {
	Before string
	Limit  int
}

// collect merges lists, keeping what wanted accepts.
func (p Page) collect(tx *store.Tx, lists []string, wanted func(record) bool) []Request {
	var found []Request
	for _, list := range lists {
		for before, kept := p.Before, 0; kept < p.Limit; {
			batch := listed(tx, list, before, p.Limit)
			for _, r := range batch {
				if before = r.ID; wanted(r) {
					found, kept = append(found, r.view()), kept+1
				}
			}
			if len(batch) < p.Limit {
				break
			}
		}
	}
	slices.SortFunc(found, func(a, b Request) int { return strings.Compare(b.ID, a.ID) })
	found = slices.CompactFunc(found, func(a, b Request) bool { return a.ID == b.ID })
	return found[:min(len(found), max(p.Limit, 0))]
}

// Waiting returns the requests that account could decide now, and the unknown outcomes
// that it could record.
func (s *Service) Waiting(tx *store.Tx, account identity.Account, page Page) []Request {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, account)
	lists := []string{forPerson(caller.Person.Name)}
	for _, role := range policy.Directory.Roles(tx, caller) {
		if lists = append(lists, forRole(role)); slices.Contains(policy.Admins, role) {
			lists = union(lists, []string{forAdmins})
		}
	}
	return page.collect(tx, lists, func(r record) bool {
		if r.in(unknown) {
			return policy.refusal(tx, caller, r, "", Decision{Choice: WasApplied}) == ""
		}
		return tx.Now().Before(r.Expires) && policy.mayVote(tx, caller, r)
	})
}

// mayVote reports whether r waits for an approval that caller could give.
func (p *Policy) mayVote(tx *store.Tx, caller identity.Caller, r record) bool {
	rule, counts := Approve.ruleIn(r.phase())
	if !counts || p.partyRefusal(tx, caller, r, rule) != "" {
		return false
	}
	if r.isPlan() {
		return slices.ContainsFunc(r.withSteps(tx).steps, func(step *record) bool { return p.mayVote(tx, caller, *step) })
	}
	return !r.needsSomeoneElse(tx, p.Directory, caller.Person)
}

// Undecided returns the people who could decide a pending request now and have not voted,
// each with the accounts from which they could.
func (s *Service) Undecided(tx *store.Tx, id string) (people []identity.Person) {
	policy := s.cfg.Policy()
	r, _ := requests.Get(tx, id)
	if !r.in(waiting) {
		return nil
	}
	r = r.withSteps(tx)
	seats := anySeat(r.Needs)
	for _, person := range policy.Directory.Holders(tx, seats.Roles, seats.People...) {
		person.Accounts = slices.DeleteFunc(person.Accounts, func(account identity.Account) bool {
			return !policy.mayVote(tx, policy.Directory.Identify(tx, account), r)
		})
		if len(person.Accounts) > 0 {
			people = append(people, person)
		}
	}
	return people
}

// Involving returns the requests that account's person asked for or decided, without
// the reads that a rule allowed.
func (s *Service) Involving(tx *store.Tx, account identity.Account, page Page) []Request {
	dir := s.cfg.Policy().Directory
	caller := dir.Identify(tx, account)
	if !caller.Known() {
		return nil
	}
	person := withLogin(tx, dir, caller)
	return page.collect(tx, mapSlice(dir.Labels(tx, person.Name), byPerson), func(r record) bool { return r.involves(person) && r.readableBy(tx, dir, caller) })
}

// Revocable returns the requests whose live grants account could revoke.
func (s *Service) Revocable(tx *store.Tx, account identity.Account, page Page) []Request {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, account)
	lists := []string{allGrants}
	if dir := policy.Directory.LastKnown(); !dir.Holds(tx, caller, policy.Admins) {
		lists = mapSlice(listsFor(Need{Roles: dir.Roles(tx, caller), People: []string{caller.Person.Name}}), revocableBy)
	}
	return page.collect(tx, lists, func(r record) bool {
		return policy.refusal(tx, caller, r, "", Decision{Choice: Revoke}) == "" && r.readableBy(tx, policy.Directory, caller)
	})
}

// Granted returns the requests of a thread whose grants are live, newest first.
func Granted(tx *store.Tx, thread string) (granted []Request) {
	for _, r := range listed(tx, grantsIn(thread), "", 0) {
		granted = append(granted, r.view())
	}
	return granted
}

// Show returns the request that ref, an ID or the tail of one, names, if account's person
// took part in it or holds a seat on it. An admin sees those that they can act on. Nobody sees
// one with a label that they do not read.
func (s *Service) Show(tx *store.Tx, account identity.Account, ref string) (Request, bool) {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, account)
	r, missing := find(tx, ref)
	if missing != "" || !caller.Known() || !r.readableBy(tx, policy.Directory, caller) {
		return Request{}, false
	}
	seats := r.seats()
	if r.in(unknown, underway) || r.in(ready...) || r.Plan.Ready || r.Grant.live() {
		seats.Roles = union(seats.Roles, policy.Admins)
	}
	if r.involves(withLogin(tx, policy.Directory, caller)) || seats.admits(tx, policy.Directory, caller) {
		return r.withSteps(tx).view(), true
	}
	return Request{}, false
}
