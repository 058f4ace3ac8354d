package approvals

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

var listings = store.Table[listing]("approvals.lists")

// A listing puts a request on a list, so that nobody's inbox takes a scan of them all.
type listing struct {
	List    string `json:"list"`
	Request string `json:"request"`
	Thread  string `json:"thread"`
}

func (l listing) Key() string      { return l.List + "/" + l.Request }
func (l listing) Lock() store.Lock { return ThreadLock(l.Thread) }

const (
	allGrants = "grants"
	allHeld   = "held"
	forAdmins = "admins"
)

func grantsIn(thread string) string  { return "grants:" + thread }
func forRole(role string) string     { return "role:" + digest(role)[:16] }
func forPerson(name string) string   { return "person:" + digest(name)[:16] }
func involving(person string) string { return "by:" + digest(person)[:16] }

// participants are those who asked for r or had their say on it.
func (r record) participants() []string {
	people := union(names(r.Requesters), r.approvers())
	if r.Closing != nil {
		people = union(people, []string{r.Closing.Person})
	}
	return people
}

func (r record) lists() (lists []string) {
	if r.tallied() {
		for _, person := range r.participants() {
			lists = append(lists, involving(person))
		}
	}
	if r.State == Pending || r.State == Unknown {
		seats := anySeat(r.Needs)
		for _, role := range seats.Roles {
			lists = append(lists, forRole(role))
		}
		for _, person := range seats.People {
			lists = append(lists, forPerson(person))
		}
	}
	if r.State == Unknown {
		lists = append(lists, forAdmins)
	}
	if r.Held {
		lists = append(lists, allHeld)
	}
	if r.Grant.view().Live() {
		lists = append(lists, allGrants, grantsIn(r.Thread))
	}
	return lists
}

func (r *record) relist(tx *store.Tx) {
	was, is := r.Listed, r.lists()
	for _, list := range union(was, is) {
		switch l := (listing{list, r.ID, r.Thread}); {
		case !slices.Contains(is, list):
			listings.Delete(tx, l)
		case !slices.Contains(was, list):
			listings.Put(tx, l)
		}
	}
	r.Listed = is
}

// listed returns a list's requests that are older than before, if that is set, newest first.
func listed(tx *store.Tx, list, before string, limit int) (records []record) {
	span := store.Range{Prefix: list + "/", Reverse: true, Limit: limit}
	if before != "" {
		span.Before = span.Prefix + before
	}
	for _, l := range listings.Scan(tx, span) {
		r, _ := requests.Get(tx, l.Request)
		records = append(records, r)
	}
	return records
}

// A Page selects up to Limit requests, newest first, starting after the ID Before.
type Page struct {
	Before string
	Limit  int
}

// gather merges lists, keeping what wanted accepts.
func (p Page) gather(tx *store.Tx, lists []string, wanted func(record) bool) []Request {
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
	return page.gather(tx, lists, func(r record) bool {
		if r.State == Unknown {
			return admit(tx, policy, caller, r, Decision{Choice: WasApplied}) == ""
		}
		return tx.Now().Before(r.Expires) && admit(tx, policy, caller, r, Decision{Choice: Deny}) == ""
	})
}

// Undecided returns the people who could decide a pending request now and have not voted,
// each with the accounts from which they could.
func (s *Service) Undecided(tx *store.Tx, id string) (people []identity.Person) {
	policy := s.cfg.Policy()
	r, _ := requests.Get(tx, id)
	if r.State != Pending {
		return nil
	}
	seats := anySeat(r.Needs)
	for _, person := range policy.Directory.Holders(tx, seats.Roles, seats.People...) {
		person.Accounts = slices.DeleteFunc(person.Accounts, func(account identity.Account) bool {
			return admit(tx, policy, policy.Directory.Identify(tx, account), r, Decision{Choice: Deny}) != ""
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
	caller := s.cfg.Policy().Directory.Identify(tx, account)
	if !caller.Known() {
		return nil
	}
	return page.gather(tx, []string{involving(caller.Person.Name)}, func(record) bool { return true })
}

// Revocable returns the requests whose live grants account could revoke.
func (s *Service) Revocable(tx *store.Tx, account identity.Account, page Page) []Request {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, account)
	return page.gather(tx, []string{allGrants}, func(r record) bool { return admit(tx, policy, caller, r, Decision{Choice: Revoke}) == "" })
}

// Granted returns the requests of a thread whose grants are live, newest first.
func Granted(tx *store.Tx, thread string) (givers []Request) {
	for _, r := range listed(tx, grantsIn(thread), "", 0) {
		givers = append(givers, r.view())
	}
	return givers
}

// Show returns the request that ref, an ID or the tail of one, names, if account's person
// took part in it or holds a seat on it. An admin sees those that they can act on.
func (s *Service) Show(tx *store.Tx, account identity.Account, ref string) (Request, bool) {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, account)
	r, missing := find(tx, ref)
	if missing != "" || !caller.Known() {
		return Request{}, false
	}
	seats := anySeat(r.Needs)
	if r.State == Unknown || r.idle() || r.Grant.view().Live() {
		seats.Roles = union(seats.Roles, policy.Admins)
	}
	if r.requestedBy(caller.Person) || slices.Contains(r.participants(), caller.Person.Name) || seats.admits(tx, policy.Directory, caller) {
		return r.view(), true
	}
	return Request{}, false
}
