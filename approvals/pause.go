package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// PauseLock must be held by a transaction that pauses or resumes.
const PauseLock store.Lock = "pauses"

// A Pause keeps an action from being proposed or run. Pending requests can still be
// decided, and approved ones are held.
type Pause struct {
	// Action is empty for all of them.
	Action string `json:"action,omitempty"`
	// Person is empty if the server paused.
	Person string    `json:"person,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
}

// Subject words what is paused.
func (p Pause) Subject() string { return cmp.Or(p.Action, "every action") }

var pauseLists = store.Table[pauseList]("approvals.pauses")

type pauseList struct {
	Pauses []Pause `json:"pauses"`
	// LastSent holds, by action, when an admin last sent the order for a pause that is in force.
	LastSent map[string]time.Time `json:"last_sent,omitempty"`
}

func (pauseList) Key() string      { return "all" }
func (pauseList) Lock() store.Lock { return PauseLock }

// save notes even a pause that was in force already, so that no earlier resume undoes it.
func (l pauseList) save(tx *store.Tx, o Order, sent time.Time) {
	if l.LastSent == nil {
		l.LastSent = map[string]time.Time{}
	}
	if o.Resume {
		delete(l.LastSent, o.Action)
	} else if sent.After(l.LastSent[o.Action]) {
		l.LastSent[o.Action] = sent
	}
	pauseLists.Put(tx, l)
}

// Pauses lists those in force, oldest first.
func Pauses(tx *store.Tx) []Pause {
	list, _ := pauseLists.Get(tx, pauseList{}.Key())
	return list.Pauses
}

func isPaused(tx *store.Tx, action string) bool {
	return slices.ContainsFunc(Pauses(tx), func(p Pause) bool { return p.Action == "" || p.Action == action })
}

// An Order pauses or resumes, as it arrived at a door.
type Order struct {
	// Account must come from the door's own authentication.
	Account identity.Account
	Resume  bool
	// Action is empty for the pause on all of them, which is apart from each one's own.
	Action string
	Reason string
	Route  string
	// Sent is when it was given. If it is zero, it was given just now.
	Sent time.Time

	accountUnread bool // as in a Decision
}

// Obey checks an order, carries it out if it is an admin's and audits it either way. tx
// must hold the locks from [Service.PrepareOrder].
func (s *Service) Obey(tx *store.Tx, o Order) Ruling {
	policy := s.cfg.Policy()
	list, _ := pauseLists.Get(tx, pauseList{}.Key())
	caller, pauses, sent := policy.Directory.Identify(tx, o.Account), list.Pauses, cmp.Or(o.Sent, tx.Now())
	i := slices.IndexFunc(pauses, func(p Pause) bool { return p.Action == o.Action })
	entry := auditEntry{Event: event.Paused, Action: fmt.Sprintf("%.64s", o.Action), Person: caller.Person.Name, Account: o.Account, Route: o.Route}

	var ruling Ruling
	switch refusal := policy.orderRefusal(tx, caller, o); {
	case refusal == LacksRole:
		ruling = Ruling{refusal, policy.Directory.AddLapseAdvice(tx, "Only an admin can pause or resume.", caller, policy.Admins)}
	case refusal == RolesUnknown:
		ruling = Ruling{refusal, "Your roles cannot be confirmed just now, so nothing has changed. Try again, or ask an admin who is listed by name."}
	case refusal != "":
		ruling = policy.refuse(tx, refusal, record{}, Decision{Account: o.Account})
	case i < 0 && o.Action != "" && policy.action(o.Action) == nil:
		ruling = Ruling{Malformed, fmt.Sprintf("There is no action %.64q.", o.Action)}
	case utf8.RuneCountInString(o.Reason) > MaxReason:
		ruling = Ruling{Malformed, fmt.Sprintf("Nothing has changed. A reason can be at most %d characters long.", MaxReason)}
	case o.Resume && i >= 0 && sent.Before(list.LastSent[o.Action]):
		ruling = Ruling{AlreadySettled, "An admin paused this after you sent that, so it stays paused. Resume it again if you still mean to."}
	case o.Resume == (i < 0):
		list.save(tx, o, sent)
		return Ruling{Message: "That changes nothing. " + describePauses(pauses)}
	case o.Resume:
		entry.Event, pauses = event.Resumed, slices.Delete(pauses, i, i+1)
		releaseHeld(tx)
	default:
		pauses = append(pauses, Pause{o.Action, caller.Person.Name, o.Reason, tx.Now()})
	}
	if ruling.Refusal != "" {
		entry.Event, entry.Refusal = event.OrderRefused, ruling.Refusal
	} else {
		list.Pauses = pauses
		list.save(tx, o, sent)
		entry.Reason, ruling.Message = o.Reason, "Done. "+describePauses(pauses)
		if s.cfg.PauseChanged != nil {
			s.cfg.PauseChanged(tx, o.news(entry, pauses))
		}
	}
	audit(tx, entry)
	return ruling
}

func (o Order) news(done auditEntry, pauses []Pause) string {
	news := fmt.Sprintf("%s %s %s. %s", done.Person, done.Event, Pause{Action: o.Action}.Subject(), describePauses(pauses))
	if o.Reason != "" {
		news += fmt.Sprintf(" Their reason: %q", o.Reason)
	}
	return news
}

func describePauses(pauses []Pause) string {
	if len(pauses) == 0 {
		return "Nothing is paused."
	}
	var subjects []string
	for _, p := range pauses {
		subjects = append(subjects, p.Subject())
	}
	return "Paused now: " + strings.Join(subjects, ", ") + "."
}
