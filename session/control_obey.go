package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/store"
)

const messageRoute = "message"

// prepareControl adds the locks that a decision or an order needs.
func (s *Service) prepareControl(ctx context.Context, a *arrival) (err error) {
	var locks []store.Lock
	switch c := a.control; {
	case c.choice != "":
		d := approvals.Decision{Account: a.Sender, Request: c.request, Choice: c.choice, Reason: c.reason, Route: messageRoute}
		if a.decision, err = typed.Read(ctx, s.cfg.Store, s.cfg.Approvals, d); err == nil {
			locks, err = s.cfg.Approvals.PrepareDecision(ctx, &a.decision.Decision, a.Confirm)
		}
	case c.orders():
		a.order = approvals.Order{Account: a.Sender, Resume: c.verb == resume, Action: c.action, Route: messageRoute, Sent: a.Sent}
		locks, err = s.cfg.Approvals.PrepareOrder(ctx, &a.order, a.Confirm)
	case a.Confirm != nil: // it only looked like one of those
		// What looks like a no must not wait for the chat system, or every write would wait with it.
		if unconfirmed := a.Confirm(ctx, a.Sender, nil); !Stops(a.Message) {
			err = unconfirmed
		}
	}
	a.locks = append(a.locks, locks...)
	return err
}

func (s *Service) decide(tx *store.Tx, a *arrival) approvals.Ruling {
	ruling := a.decision.Decide(tx, s.cfg.Approvals)
	answer := ruling.Message
	if a.Answer != nil {
		answer = a.Answer(tx, a.decision.Decision, ruling)
	}
	s.whisper(tx, a, answer)
	// A question that began a turn in this very thread is answered where its asker is reading.
	turn := a.thread.Last + 1
	if e, found := entries.Get(tx, entry{Thread: a.thread.ID, Turn: turn, Seq: turn}.Key()); found && e.Kind == Asked {
		e.Account = ""
		entries.Put(tx, e)
	}
	return ruling
}

func (s *Service) pausable(tx *store.Tx, action string) bool {
	return action == "" ||
		slices.ContainsFunc(s.cfg.Approvals.Actions(), func(a *approvals.Action) bool { return a.Name() == action }) ||
		slices.ContainsFunc(approvals.Pauses(tx), func(p approvals.Pause) bool { return p.Action == action })
}

// warnUnpaused answers a pause with more words after it, which is for the agent. An admin
// in a hurry must not be left to take the agent's word that all has stopped.
func (s *Service) warnUnpaused(tx *store.Tx, a *arrival) {
	words := strings.Fields(spell.Unformat(a.Text))
	if len(words) < 3 {
		return
	}
	meant := strings.TrimRight(words[0]+" "+words[1], ",:;")
	if c := parseControl(Message{Text: meant}); c.verb == pause && s.pausable(tx, c.action) {
		s.cfg.Door.Whisper(tx, a.Message, fmt.Sprintf("That went to the agent, so I have paused nothing. For me to pause, an admin says just %q.", meant))
	}
}

// obey carries out a control that its sender may use.
func (s *Service) obey(tx *store.Tx, a *arrival) {
	t, door := &a.thread, s.cfg.Door
	switch a.control.verb {
	case help:
		text := helpText
		if a.control.topic != "" {
			text = s.usage(tx, a, a.control.topic)
		}
		s.whisper(tx, a, text)
	case status:
		if text := t.status(tx, a.settings, s.cfg.Approvals); len(provenance.Of(tx, t.ID).Labels) > 0 {
			s.whisper(tx, a, text) // its sender is a reader, but someone who has joined may not be
		} else {
			door.Notify(tx, t.place(), text)
		}
	case proceed:
		s.letContinue(tx, a)
	case invite, remove:
		s.changeGuests(tx, a)
	case stop:
		t.halt(tx)
		a.audit(tx, auditEntry{Event: event.Control})
		door.Notify(tx, t.place(), a.caller.Person.Name+" stopped the agent. Pending requests can still be decided or cancelled.")
	case end:
		t.halt(tx)
		a.audit(tx, auditEntry{Event: event.Control})
		t.end(tx, "asked")
		door.Notify(tx, t.place(), a.caller.Person.Name+" ended this session. Pending requests can still be decided, and "+t.reopener()+" continues it.")
	}
}

// halt interrupts the running turn and drops those that wait.
func (t *thread) halt(tx *store.Tx) {
	t.StoppedAt, t.HeldAt, t.Awaited = t.Last, t.Last, ""
	t.hold(tx, "A person stopped it.", true)
	tx.Signal(haltTopic(t.ID))
}

func haltTopic(threadID string) string { return "halt/" + threadID }

func (s *Service) changeGuests(tx *store.Tx, a *arrival) {
	t, dir := &a.thread, a.settings.Directory
	guest := dir.Identify(tx, a.control.subject)
	name, invited := guest.Person.Name, slices.Contains(t.Invited, guest.Person.Name)
	var refusal, news string
	switch {
	case name == "":
		refusal = "That account is not in Countersign's directory."
	case t.Owner.Is(guest.Person):
		refusal = name + " owns this session."
	case a.control.verb == remove && !invited:
		refusal = name + " has no invitation to withdraw."
	case a.control.verb == remove:
		t.Invited = slices.DeleteFunc(t.Invited, func(n string) bool { return n == name })
		news = fmt.Sprintf("%s withdrew %s's invitation.", a.caller.Person.Name, name)
	case !dir.Holds(tx, guest, a.settings.Start):
		refusal = fmt.Sprintf("%s cannot be invited: they need %s.", name, anyRole(a.settings.Start)) + a.settings.lapseNote(tx, name)
	case invited:
		refusal = name + " is invited already."
	default:
		t.Invited = append(t.Invited, name)
		news = fmt.Sprintf("%s invited %s, who can now direct the agent here by mentioning it.", a.caller.Person.Name, name)
	}
	if refusal != "" {
		s.refuse(tx, a, refusal)
		return
	}
	a.audit(tx, auditEntry{Event: event.Control, Subject: name})
	s.cfg.Door.Notify(tx, t.place(), news)
}
