package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// maxReadable is the most that a person is asked to read, of arguments or of facts.
const maxReadable = 32 << 10

// A limit is something stored that blocked a proposal. The values are in the audit log.
type limit string

const (
	limitOncePer      limit = "once_per"
	limitMaxProposals limit = "max_proposals"
	limitMaxPending   limit = "max_pending"
	limitRecipient    limit = "recipient"
	limitDeciders     limit = "deciders"
)

const nobodyAsked = "Nobody asked for this."

// blockedBy notes the limit, and returns the reason for people.
func (r *record) blockedBy(l limit, reason string) string {
	r.assessed.Limit = l
	return reason
}

// limitReached returns what stands in the way of a proposal that policy accepts, or "".
func (r *record) limitReached(tx *store.Tx, policy *Policy, earlier []*record) string {
	if len(r.Requesters) == 0 {
		return nobodyAsked
	}
	if r.OnceKey != "" {
		if i := slices.IndexFunc(earlier, func(step *record) bool { return step.Action == r.Action && step.OnceKey == r.OnceKey }); i >= 0 {
			return r.blockedBy(limitOncePer, fmt.Sprintf("This can be done only once, and step %d does it already.", earlier[i].Place.Number))
		}
		if holder, taken := reservations.Get(tx, r.reservation().Slot); taken {
			other, _ := requests.Get(tx, holder.Request) // only one that was applied can have been forgotten
			return r.blockedBy(limitOncePer, r.onlyOnce(holder.Request, other))
		}
	}
	switch most, weight := policy.MaxProposals, r.weight(); {
	case most == 0 || weight == 0:
	case r.tally(tx).Count >= most:
		return r.blockedBy(limitMaxProposals, fmt.Sprintf("This session has made %d requests, which is its limit. A person has to end it, or start another.", most))
	case r.tally(tx).Count+weight > most:
		return r.blockedBy(limitMaxProposals, fmt.Sprintf("Its %d writes would take this session past its limit of %d requests. A person has to end it, or start another.", weight, most))
	}
	return ""
}

func (r *record) tooManyOpen(tx *store.Tx, policy *Policy) string {
	most := policy.MaxPending
	if most == 0 || r.isStep() || len(openRequests.Scan(tx, store.Range{Prefix: r.Thread + "/", Limit: most})) < most {
		return ""
	}
	why := r.blockedBy(limitMaxPending, fmt.Sprintf("This thread has %d open requests, which is its limit. One has to be decided or cancelled first.", most))
	if r.Prompt != nil { // people propose no plans
		return why
	}
	return why + " To ask for many things at once, propose them as one plan with " + PlanAction + ", which counts as one request."
}

func (r record) tooLongToRead() string {
	switch {
	case len(r.Arguments) > maxReadable:
		return fmt.Sprintf("The arguments are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	case len(r.Facts) > maxReadable:
		return fmt.Sprintf("The facts are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	}
	return ""
}

// putToPeople gives r the terms of its rule, or returns why nobody can be asked.
func (r *record) putToPeople(tx *store.Tx, policy *Policy, v verdict) string {
	if why := r.tooLongToRead(); why != "" {
		return why
	}
	if why := r.tooManyOpen(tx, policy); why != "" {
		return why
	}
	r.setTerms(tx, policy.Directory, v)
	r.Reach, r.RemindAt = r.reach(v), mapSlice(v.Remind, r.Created.Add)
	if v.Grant != nil && r.Grant == nil && !r.isStep() {
		why := fmt.Sprintf("None is on offer, because its resource is over %d bytes.", maxResource)
		r.Card.Fields = append(slices.Clone(r.Card.Fields), Field{Label: "Grant", Spans: []Span{{Text: why, Author: FromOperator}}})
	}
	return r.tooFewDeciders(tx, policy, v)
}

// tooFewDeciders returns "" if enough people could approve r. There is no point in waiting for
// people who do not exist.
func (r *record) tooFewDeciders(tx *store.Tx, policy *Policy, v verdict) string {
	if r.findDeciders(tx, policy.Directory) || len(v.EscalateTo) > 0 && r.escalate(tx, policy.Directory) {
		return ""
	}
	if dir := policy.Directory; dir.Unread(tx, dir.GroupsOf(anySeat(r.Needs).Roles)) {
		r.findDeciders(tx, dir.LastKnown()) // an unread group may hold enough of them
		return ""
	}
	needs := describeNeeds(r.Needs)
	if len(r.Read.Labels) > 0 {
		needs += ", among the readers of " + strings.Join(r.Read.Labels, " and ")
	}
	return r.blockedBy(limitDeciders, fmt.Sprintf("Too few people could approve this. It needs %s, and its requesters (%s) may not approve. That leaves: %s.",
		needs, listOr(names(r.Requesters), "nobody"), listOr(names(r.Deciders), "nobody")))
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
	if !r.isStep() {
		openRequests.Put(tx, openRequest{r.Thread, r.ID})
	}
	if r.OnceKey != "" {
		reservations.Put(tx, r.reservation())
	}
	r.putCharges(tx, time.Time{})
	if weight := r.weight(); weight > 0 {
		t := r.tally(tx)
		t.Count += weight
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

// isShown leaves out allowed reads, which nobody hears of, and steps, which their plan stands for.
func (r record) isShown() bool { return !r.isStep() && (r.writes() || len(r.Needs) > 0) }

// weight is how much a new request adds to its session's tally. A plan that people decide
// counts once, and one that nobody is asked about counts as its writes would one by one.
func (r record) weight() int {
	switch {
	case !r.isShown(), r.Prompt != nil: // the limit is on the agent
		return 0
	case r.steps != nil && !r.gated():
		return len(filter(r.steps, func(step *record) bool { return step.writes() }))
	}
	return 1
}

func (r record) tally(tx *store.Tx) tally {
	if t, _ := tallies.Get(tx, r.Thread); t.Session == r.Session && t.Thread != "" {
		return t
	}
	return tally{Thread: r.Thread, Session: r.Session}
}
