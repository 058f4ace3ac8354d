package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// maxReadable is the most that a person is asked to read, of arguments or of facts.
const maxReadable = 32 << 10

// limitReached returns what stands in the way of a proposal that policy accepts, or "".
func (r record) limitReached(tx *store.Tx, policy *Policy) string {
	if len(r.Requesters) == 0 {
		return "Nobody asked for this."
	}
	if r.OnceKey != "" {
		if holder, taken := reservations.Get(tx, r.reservation().Slot); taken {
			other, _ := requests.Get(tx, holder.Request) // only one that was applied can have been forgotten
			return r.onlyOnce(holder.Request, other)
		}
	}
	if most := policy.MaxProposals; most > 0 && r.countsToLimit() && r.tally(tx).Count >= most {
		return fmt.Sprintf("This session has made %d requests, which is its limit. A person has to end it, or start another.", most)
	}
	return ""
}

// putToPeople gives r the terms of its rule, or returns why nobody can be asked.
func (r *record) putToPeople(tx *store.Tx, policy *Policy, v verdict) string {
	switch {
	case len(r.Arguments) > maxReadable:
		return fmt.Sprintf("The arguments are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	case len(r.Facts) > maxReadable:
		return fmt.Sprintf("The facts are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	}
	if most := policy.MaxPending; most > 0 && len(openRequests.Scan(tx, store.Range{Prefix: r.Thread + "/", Limit: most})) == most {
		return fmt.Sprintf("This thread has %d open requests, which is its limit. One has to be decided or cancelled first.", most)
	}
	r.setTerms(tx, policy.Directory, v)
	r.Reach, r.RemindAt = v.Reach, mapSlice(v.Remind, r.Created.Add)
	if v.Grant != nil && r.Grant == nil {
		why := fmt.Sprintf("None is on offer, because its resource is over %d bytes.", maxResource)
		r.Card.Fields = append(slices.Clone(r.Card.Fields), Field{Label: "Grant", Spans: []Span{{Text: why, Author: FromOperator}}})
	}
	// There is no point in waiting for people who do not exist.
	if r.findDeciders(tx, policy.Directory) || len(v.EscalateTo) > 0 && r.escalate(tx, policy.Directory) {
		return ""
	}
	if dir := policy.Directory; dir.Unread(tx, dir.GroupsOf(anySeat(r.Needs).Roles)) {
		r.findDeciders(tx, dir.LastKnown()) // an unread group may hold enough of them
		return ""
	}
	return fmt.Sprintf("Too few people could approve this. It needs %s, and its requesters (%s) may not approve. That leaves: %s.",
		describeNeeds(r.Needs), listOr(names(r.Requesters), "nobody"), listOr(names(r.Deciders), "nobody"))
}

// onlyOnce tells an outside agent neither the value, which may be a fact, nor of a request
// that is not its own.
func (r record) onlyOnce(id string, holder record) string {
	state := cmp.Or(holder.view().State, Applied)
	switch r.Token {
	case "":
		return fmt.Sprintf("This can be done only once for %.100q, and request %s for it is %s.", r.OnceKey, id, state)
	case holder.Token:
		return fmt.Sprintf("This can be done only once, and request %s for it is %s.", id, state)
	}
	return "This can be done only once, and it has been done or asked for already."
}

// reserve takes all that a new request holds from its proposal on.
func (r record) reserve(tx *store.Tx) {
	tails.Put(tx, tail{r.ID, r.Thread})
	openRequests.Put(tx, openRequest{r.Thread, r.ID})
	if r.OnceKey != "" {
		reservations.Put(tx, r.reservation())
	}
	r.putCharges(tx, time.Time{})
	if r.countsToLimit() {
		t := r.tally(tx)
		t.Count++
		tallies.Put(tx, t)
	}
}

var tallies = store.Table[tally]("approvals.tallies")

// A tally counts the requests of a thread's newest session.
type tally struct {
	Thread  string `json:"thread"`
	Session string `json:"session"`
	Count   int    `json:"count"`
}

func (t tally) Key() string      { return t.Thread }
func (t tally) Lock() store.Lock { return ThreadLock(t.Thread) }

// countsToLimit leaves out allowed reads, which nobody is shown.
func (r record) countsToLimit() bool { return r.writes() || len(r.Needs) > 0 }

func (r record) tally(tx *store.Tx) tally {
	if t, _ := tallies.Get(tx, r.Thread); t.Session == r.Session && t.Thread != "" {
		return t
	}
	return tally{Thread: r.Thread, Session: r.Session}
}
