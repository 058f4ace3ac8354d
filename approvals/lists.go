package approvals

import (
	"slices"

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

func grantsIn(thread string) string { return "grants:" + thread }
func forRole(role string) string    { return "role:" + digest(role)[:16] }
func forPerson(name string) string  { return "person:" + digest(name)[:16] }
func byPerson(person string) string { return "by:" + digest(person)[:16] }

// revocableBy turns the list of a role or a person into that of the grants which they could revoke.
func revocableBy(list string) string { return "revoke:" + list }

func listsFor(n Need) []string {
	return append(mapSlice(n.Roles, forRole), mapSlice(n.People, forPerson)...)
}

// participants are those who asked for r or had their say on it.
func (r record) participants() []string {
	people := union(union(names(r.Requesters), r.approvers()), r.Uncounted)
	if r.Closing != nil {
		people = union(people, []string{r.Closing.Person})
	}
	return people
}

func (r record) lists() (lists []string) {
	if r.isShown() {
		for _, person := range r.participants() {
			lists = append(lists, byPerson(person))
		}
	}
	if r.in(waiting, unknown) && r.standsAlone() {
		lists = append(lists, listsFor(anySeat(r.Needs))...)
	}
	if r.in(unknown) && r.standsAlone() {
		lists = append(lists, forAdmins)
	}
	if r.in(held) {
		lists = append(lists, allHeld)
	}
	if r.Grant.live() {
		revokers := anySeat(r.Needs)
		revokers.People = union(revokers.People, names(r.Requesters))
		lists = slices.Concat(lists, []string{allGrants, grantsIn(r.Thread)}, mapSlice(listsFor(revokers), revocableBy))
	}
	return lists
}

func (r *record) updateLists(tx *store.Tx) {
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
