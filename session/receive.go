package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/store"
)

// A Message is something that a person typed, or a program posted.
type Message struct {
	// Address names the thread. ID names the message within it, and a later message
	// has an ID that sorts later.
	Address, ID string
	// Channel is where the thread is now, which decides its agent.
	Channel string
	// Sender must come from the door's own authentication.
	Sender identity.Account
	// Text is plain, without the mention of the bot. Anyone else who is mentioned
	// appears as @ACCOUNT, and in Mentions.
	Text     string
	Mentions []identity.Account
	// Unseen are the parts of Text that the sender was not shown, such as the address behind a
	// link's words. They do not count as typed.
	Unseen []string
	// ToBot is set if it mentions the bot or is a direct message, and ToOther if it
	// opens by mentioning someone else.
	ToBot, ToOther bool
	// FromBot is set if a program posted it. It then counts only if a [Trigger] names its sender.
	FromBot bool
	// Reply is set unless it is the first message of its thread.
	Reply  bool
	Quotes []Quote
	Files  []File
	// MoreFiles counts those that the door has left out of Files.
	MoreFiles int
	// Sent, if set, is when it was written. A resume that comes late does not undo a later pause.
	Sent time.Time
	// Confirm, if set, asks the chat system about Sender, as far as the message needs that.
	Confirm approvals.Confirm
	// Answer, if set, words the private answer to a decision, in the transaction that made it.
	Answer func(*store.Tx, approvals.Decision, approvals.Ruling) string
}

var receipts = store.Table[receipt]("session.receipts")

// A receipt ties a message to its one session. A refused message or a control has
// its text here, out of the agent's reach, instead of in the history.
type receipt struct {
	Thread  string           `json:"thread"`
	Message string           `json:"message"`
	Session string           `json:"session"`
	Sender  identity.Account `json:"sender,omitempty"`
	Reply   bool             `json:"reply,omitzero"`
	Refused bool             `json:"refused,omitzero"`
	// Unused marks a post that a trigger passed over. It can still be quoted as context.
	Unused bool   `json:"unused,omitzero"`
	Text   string `json:"text,omitempty"`
}

func (r receipt) Key() string      { return r.Thread + "/" + r.Message }
func (r receipt) Lock() store.Lock { return approvals.ThreadLock(r.Thread) }

func (t *thread) received(tx *store.Tx, message string) bool {
	_, found := receipts.Get(tx, receipt{Thread: t.ID, Message: message}.Key())
	return found || t.forgot(message)
}

// An arrival is a message on its way in.
type arrival struct {
	Message
	settings *Settings
	thread   thread
	fresh    bool // the thread has not been stored yet
	caller   identity.Caller
	control  control
	// One of these is set if the control is a decision or an order.
	decision typed.Decision
	order    approvals.Order
	trigger  Trigger
	session  string
	locks    []store.Lock
	// treatment is what the sender gets if they are turned away.
	treatment strangers.Treatment
}

var errThreadAppeared = errors.New("another message created the thread first")

// Receive takes a message. Once it returns nil, the message and all that follows
// from it are durable. A duplicate, or a message that is not for the bot, commits
// nothing.
func (s *Service) Receive(ctx context.Context, m Message) error {
	for {
		a := &arrival{Message: m, settings: s.cfg.Settings()}
		var wanted bool
		err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { wanted = s.plan(tx, a); return nil })
		if err != nil || !wanted {
			return err
		}
		if err := s.prepareControl(ctx, a); err != nil {
			return err
		}
		err = strangers.Update(ctx, s.cfg.Store, a.settings.Directory, a.Sender, a.locks, func(tx *store.Tx, treatment strangers.Treatment) (bool, error) {
			attempt := *a // the transaction may run again
			attempt.treatment = treatment
			return s.admit(tx, &attempt)
		})
		if !errors.Is(err, errThreadAppeared) {
			return err
		}
	}
}

// findThread finds a's thread, or makes one up, and adds its locks.
func (s *Service) findThread(tx *store.Tx, a *arrival) {
	link, known := aliases.Get(tx, a.Address)
	if known {
		a.thread, _ = threads.Get(tx, link.Thread)
	} else {
		a.thread, a.fresh = thread{ID: s.cfg.Store.NewID(), Address: a.Address}, true
		a.locks = append(a.locks, alias{Address: a.Address}.Lock())
	}
	a.locks = append(a.locks, a.thread.Lock())
}

// plan finds a's thread and the locks that it needs, and reports whether it is a
// new message for the bot.
func (s *Service) plan(tx *store.Tx, a *arrival) bool {
	s.findThread(tx, a)
	t := &a.thread
	if a.FromBot {
		return a.planTrigger(tx)
	}
	if !a.ToBot {
		ownersReply := t.owned() && !a.ToOther && a.ID > t.OpenedBy && t.Owner.Is(a.settings.Directory.Identify(tx, a.Sender).Person)
		if !ownersReply {
			return false
		}
	}
	if a.control = parseControl(a.Message); a.control.choice != "" {
		if _, found := approvals.Locks(tx, a.control.request); !found && a.control.isForAgent() {
			a.control = control{}
		}
	}
	if a.control.orders() && !s.pausable(tx, a.control.action) {
		a.control = control{}
	}
	if a.control.verb == "" {
		if topic := s.mistyped(tx, a); topic != "" {
			a.control = control{verb: help, topic: topic}
		}
	}
	if t.Outside != nil && strings.EqualFold(spell.Unformat(a.Text), string(proceed)) {
		a.control = control{verb: proceed}
	}
	if t.Outside != nil && !a.ToBot && a.control.verb == "" {
		return false // the owner is talking to colleagues
	}
	return a.fresh || !t.received(tx, a.ID)
}

// admit records a, unless it has been, and reports whether its sender was turned away.
func (s *Service) admit(tx *store.Tx, a *arrival) (turnedAway bool, _ error) {
	t := &a.thread
	if err := a.rereadThread(tx); err != nil || !a.fresh && t.received(tx, a.ID) {
		return false, err
	}
	if refusedBriefly(tx, a.Address, a.ID) {
		return false, nil
	}
	a.caller = a.settings.Directory.Identify(tx, a.Sender)
	if a.treatment == strangers.Brief {
		return s.refuseBriefly(tx, a, a.refusal(tx)), nil
	}
	if a.fresh {
		aliases.Put(tx, alias{a.Address, t.ID})
	}
	if a.FromBot {
		s.fire(tx, a)
		return false, nil
	}

	refusal := a.refusal(tx)
	rec := receipt{Thread: t.ID, Message: a.ID, Sender: a.Sender, Reply: a.Reply, Refused: refusal != ""}
	if refusal == "" && a.control.verb == "" {
		s.direct(tx, a)
		provenance.NoteMessage(tx, t.ID, a.caller.Person.Name, a.Text, a.Unseen)
		s.warnUnpaused(tx, a)
	} else {
		// The text of a control or a refused message is cut without a mark.
		a.session, rec.Text = s.sessionForAside(tx, a.settings, t), fmt.Sprintf("%.4000s", a.Text)
	}
	rec.Session = a.session
	receipts.Put(tx, rec)

	var ruling approvals.Ruling
	switch {
	case refusal != "":
		s.refuse(tx, a, refusal)
	case a.control.choice != "":
		// A decision's outcome may change this very thread, so it is saved first.
		threads.Put(tx, *t)
		return a.turnedAway(tx, refusal, s.decide(tx, a)), nil
	case a.control.orders():
		ruling = s.cfg.Approvals.Obey(tx, a.order)
		s.whisper(tx, a, ruling.Message)
	case a.control.verb != "":
		s.obey(tx, a)
	}
	threads.Put(tx, *t)
	return a.turnedAway(tx, refusal, ruling), nil
}

// refusal returns why the sender may not say this here, or "" if they may.
func (a *arrival) refusal(tx *store.Tx) string {
	if a.control.verb == unclear {
		return unclearControl
	}
	if a.control.choice != "" || a.control.orders() || a.control.verb == help {
		return ""
	}
	if a.thread.Outside != nil && a.control.verb == "" {
		return outsideDeaf
	}
	if why := a.settings.lacksStanding(tx, &a.thread, a.caller); why != "" {
		return "The agent has not seen your message. " + why
	}
	_, served := a.settings.assignment(a.Channel)
	switch verb := a.control.verb; {
	case verb == "" && !served:
		return noAgent
	case verb != "" && !a.thread.owned():
		return "There is no session here. Say that in the session's thread."
	case (verb == invite || verb == remove) && !a.settings.leads(tx, &a.thread, a.caller):
		return fmt.Sprintf("Only %s, who owns this session, can invite or remove people.", a.thread.Owner.Name)
	}
	return ""
}

func (s *Service) refuse(tx *store.Tx, a *arrival, why string) {
	a.audit(tx, auditEntry{Event: event.MessageRefused, Reason: why})
	s.whisper(tx, a, why)
}

func (s *Service) whisper(tx *store.Tx, a *arrival, text string) {
	s.cfg.Door.Whisper(tx, a.Message, a.treatment.Notice(text))
}

func (a *arrival) audit(tx *store.Tx, entry auditEntry) {
	entry.Session, entry.Person, entry.Account, entry.Control = a.session, a.caller.Person.Name, a.Sender, string(a.control.verb)
	audit(tx, &a.thread, entry)
}

// direct gives the message to the agent, which makes its sender a requester.
func (s *Service) direct(tx *store.Tx, a *arrival) {
	t := &a.thread
	e := entry{Kind: Said, Person: a.caller.Person.Name, Account: a.caller.Account, Message: a.ID, Text: a.Text, Quotes: fit(a.Quotes, maxAttached), Unread: unread{Files: a.Files, MoreFiles: a.MoreFiles}}
	if !t.owned() || t.unclaimed() {
		t.Owner, t.OpenedBy = identity.Person{Name: a.caller.Person.Name, Accounts: []identity.Account{a.Sender}}, a.ID
		e.Unread.Earlier = a.Reply
	}
	s.wake(tx, a.settings, t)
	a.session = t.Session
	t.Channel = a.Channel
	t.addRequester(a.caller)
	t.LastWord, t.Unattended = t.Last+1, 0
	t.startTurn(tx, a.settings, e)
}
