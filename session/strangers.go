package session

import (
	"hash/fnv"
	"strconv"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/store"
)

// Past the rate of package strangers, a message opens no thread and no session of its own. Its
// receipt goes to one thread that has no address, and to that thread's session of the hour.

// briefID names a message in that thread. IDs sort by time there too, as retention needs.
func briefID(address, message string) string {
	hash := fnv.New64a() // it only has to tell apart messages with the same ID
	hash.Write([]byte(address))
	return message + "/" + strconv.FormatUint(hash.Sum64(), 36)
}

func refusedBriefly(tx *store.Tx, address, message string) bool {
	t, found := threads.Get(tx, strangers.Thread)
	return found && t.received(tx, briefID(address, message))
}

// refuseBriefly is admit for a sender who is past the rate. What it did counts only if it
// reports that they are turned away.
func (s *Service) refuseBriefly(tx *store.Tx, a *arrival, refusal string) (turnedAway bool) {
	t, found := threads.Get(tx, strangers.Thread)
	if !found {
		t.ID = strangers.Thread
		threads.Put(tx, t)
	}
	hour := tx.Now().Truncate(strangers.Period)
	r := record{ID: store.FirstID(hour), Thread: t.ID, Started: hour, Ended: hour}
	if _, found := sessions.Get(tx, r.ID); !found {
		sessions.Put(tx, r)
	}
	receipts.Put(tx, receipt{Thread: t.ID, Message: briefID(a.Address, a.ID), Session: r.ID})

	var ruling approvals.Ruling // which is audited where it is made
	switch {
	case a.control.choice != "":
		ruling = s.cfg.Approvals.Decide(tx, a.decision.Decision)
	case a.control.orders():
		ruling = s.cfg.Approvals.Obey(tx, a.order)
	default:
		audit(tx, &t, auditEntry{Event: event.MessageRefused, Session: r.ID, Person: a.caller.Person.Name, Account: a.Sender})
	}
	return a.turnedAway(tx, refusal, ruling)
}

// turnedAway reports whether a came to nothing because its sender lacks standing.
func (a *arrival) turnedAway(tx *store.Tx, refusal string, ruling approvals.Ruling) bool {
	switch c, dir := a.control, a.settings.Directory; {
	case c.choice != "", c.orders():
		return strangers.TurnsAway(tx, dir, a.Sender, ruling.Refusal)
	case c.verb == help, c.verb == unclear: // a decider needs no standing for these
		return strangers.HasNoRole(tx, dir, a.Sender)
	}
	return refusal != "" && a.settings.lacksStanding(tx, &a.thread, a.caller) != ""
}

// HasStanding reports whether m's sender may direct the agent at m's address now. It lets a door
// spare itself work that only the agent would profit from. [Service.Receive] checks for itself.
func (s *Service) HasStanding(tx *store.Tx, m Message) bool {
	var t thread
	if id, known := ThreadAt(tx, m.Address); known {
		t, _ = threads.Get(tx, id)
	}
	settings := s.cfg.Settings()
	return settings.lacksStanding(tx, &t, settings.Directory.Identify(tx, m.Sender)) == ""
}
