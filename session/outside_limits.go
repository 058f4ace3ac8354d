package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// An outsider names its own conversations, so it could leave one that waits for a person
// and open the next. This many objections that stand, within this time, bar it everywhere.
const (
	maxObjections = 3
	objectionLife = 24 * time.Hour
)

var (
	objections      = store.Table[objection]("session.objections")
	recentOpenTimes = store.Table[recentOpens]("session.openings")
)

// An objection indexes, by outsider and time, a thread in which a person denied or stopped it.
type objection struct {
	Outsider string    `json:"outsider"`
	Time     time.Time `json:"time"`
	Thread   string    `json:"thread"`
}

func (o objection) Key() string {
	return fmt.Sprintf("%s/%020d/%s", o.Outsider, o.Time.UnixNano(), o.Thread)
}
func (o objection) Lock() store.Lock { return approvals.ThreadLock(o.Thread) }

func (t *thread) objection() objection {
	return objection{t.Outside.Outsider, t.Outside.Objected, t.ID}
}

// recentOpens holds the times at which an outsider opened conversations in the last hour.
type recentOpens struct {
	Outsider string      `json:"outsider"`
	Times    []time.Time `json:"times"`
}

func (o recentOpens) Key() string      { return o.Outsider }
func (o recentOpens) Lock() store.Lock { return outsiderLock(o.Outsider) }

func (o Outsider) opened(tx *store.Tx) []time.Time {
	recent, _ := recentOpenTimes.Get(tx, o.ID)
	return slices.DeleteFunc(recent.Times, func(at time.Time) bool { return tx.Now().Sub(at) >= time.Hour })
}

func (o Outsider) noteOpening(tx *store.Tx) {
	recentOpenTimes.Put(tx, recentOpens{o.ID, append(o.opened(tx), tx.Now())})
}

// whyBlocked returns why the outsider may not propose in v's conversation, or nil if it may.
func (v *outsideCall) whyBlocked(tx *store.Tx) *Rebuff {
	const lift = " until its owner, or someone else with standing, mentions the bot with the word continue in "
	o, t, dir := v.outsider, &v.thread, v.settings.Directory
	stands := func(account identity.Account) bool { return dir.Holds(tx, dir.Identify(tx, account), v.settings.Start) }
	objected := objections.Scan(tx, store.Range{Prefix: o.ID + "/", Reverse: true, Limit: maxObjections})
	switch {
	case !slices.ContainsFunc(dir.Accounts(tx, o.Owner.Name), stands):
		return &Rebuff{NoStanding, fmt.Sprintf("The agent's owner, %s, has no standing now, so nothing may be proposed. That takes an active account and %s.", o.Owner.Name, anyRole(v.settings.Start)) +
			v.settings.lapseNote(tx, o.Owner.Name)}
	case t.whyWaiting() != "":
		return &Rebuff{NeedsPerson, t.whyWaiting() + " The agent may propose nothing more in this conversation" + lift + "its thread."}
	case len(objected) == maxObjections && tx.Now().Sub(objected[maxObjections-1].Time) < objectionLife:
		return &Rebuff{NeedsPerson, fmt.Sprintf("People have denied or stopped the agent in %d conversations within a day. It may propose nothing anywhere%sthose threads, or that day is over.", maxObjections, lift)}
	case v.fresh && len(o.opened(tx)) >= o.PerHour:
		return &Rebuff{TooManyConversations, fmt.Sprintf("The agent has opened %d conversations in an hour, which is its limit. Use one of them, or wait.", o.PerHour)}
	}
	return nil
}

func (t *thread) whyWaiting() string {
	if t.Outside.Waits == "" && t.Unattended >= maxUnattended {
		return fmt.Sprintf("It has made %d requests in a row that no person approved.", maxUnattended)
	}
	return t.Outside.Waits
}

// unattendedWeight is how many of its requests in a row r counts as. A plan that nobody is asked
// about counts as its writes would one by one.
func unattendedWeight(r approvals.Request, speaks bool) int {
	writes := 0
	for _, step := range slices.Concat(r.Items...) {
		if hasEffect(step) && !r.Gated() {
			writes++
		}
	}
	if hasEffect(r) || r.Gated() || speaks { // words on free reads could fill the channel, and hold up its cards
		return max(writes, 1)
	}
	return 0
}

// hasEffect reports whether r writes, or has the server send a result to people.
func hasEffect(r approvals.Request) bool {
	return r.Writes || r.ResultDelivery.To != "" || slices.ContainsFunc(slices.Concat(r.Items...), hasEffect)
}

// An unattendedError rolls back a plan with too many writes. Only policy can tell that nobody
// would be asked about it, and by then it is stored.
type unattendedError struct{ writes, left int }

func (*unattendedError) Error() string { return "the plan has too many writes that nobody approves" }

func (e *unattendedError) reason() string {
	return fmt.Sprintf("Nobody would be asked about this plan's %d writes. The agent may make %d in a row that no person approved, and has %d left in this conversation. Nothing was done.",
		e.writes, maxUnattended, e.left)
}

// reopener names what continues a session that has ended.
func (t *thread) reopener() string {
	switch {
	case t.Outside == nil:
		return "a reply"
	case t.whyWaiting() != "":
		return "the word continue, and then the agent's next request,"
	}
	return "the agent's next request"
}

// announceWait tells the thread, once, that its agent is asking to go on.
func (s *Service) announceWait(tx *store.Tx, t *thread, r *Rebuff) {
	if r.Cause == NeedsPerson && t.whyWaiting() != "" && !t.Outside.Announced {
		t.Outside.Announced = true
		threads.Put(tx, *t)
		s.cfg.Door.Notify(tx, t.place(), "The outside agent tried to propose something more. "+r.Reason)
	}
}

// hold makes an outsider wait for a person. It does nothing to any other thread.
func (t *thread) hold(tx *store.Tx, why string, objected bool) {
	if t.Outside == nil {
		return
	}
	if t.Outside.Waits = why; objected {
		objections.Delete(tx, t.objection())
		t.Outside.Objected = tx.Now()
		objections.Put(tx, t.objection())
	}
}

func (s *Service) letContinue(tx *store.Tx, a *arrival) {
	t := &a.thread
	objections.Delete(tx, t.objection())
	t.Outside.Waits, t.Outside.Announced, t.Outside.Objected, t.Unattended = "", false, time.Time{}, 0
	a.audit(tx, auditEntry{Event: event.Control})
	s.cfg.Door.Notify(tx, t.place(), a.caller.Person.Name+" let the outside agent propose again.")
}

const outsideDeaf = "This thread belongs to an outside agent, and nothing written here reaches it. " +
	"Here I handle continue, stop, end, status and decisions on requests. To work with the agent in Slack, mention me in a new thread."
