package session

import (
	"context"
	"log/slog"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	turnsAtOnce  = 256 // for each agent, unless it takes fewer; a turn mostly waits on a model
	timersAtOnce = 16  // an idle timer only touches the store
)

// Settings are an immutable snapshot of the configuration.
type Settings struct {
	Directory *identity.Directory
	// Start are the roles that may open a session, own one and be invited to one.
	Start []string
	// Join are the roles that may direct any session without an invitation.
	Join    []string
	IdleEnd time.Duration
	// OnlyAskers narrows a request's requesters from everyone who has directed the agent
	// in the thread to those whose messages led to the turn.
	OnlyAskers bool
	Agents     []Assignment
	Triggers   []Trigger
	// Admins are the roles that are told when a schedule cannot open its thread.
	Admins []string
}

// Config wires a [Service]. Every field is required.
type Config struct {
	Store     *store.Store
	Approvals *approvals.Service
	Door      Door
	// Settings returns the current snapshot. It is called once per operation.
	Settings func() *Settings
	Logger   *slog.Logger
}

// A Door is the chat system, as sessions need it. The methods that take a
// transaction may only write records and jobs.
type Door interface {
	// Say shows the agent's words, labelled as its own.
	Say(tx *store.Tx, in Place, speech Speech)
	// Notify shows the server's words to the thread.
	Notify(tx *store.Tx, in Place, text string)
	// Whisper shows the server's words to the sender of a message alone.
	Whisper(tx *store.Tx, to Message, text string)
	// Unanswered tells a decider that the agent will not answer their question about a request.
	Unanswered(tx *store.Tx, asker identity.Account, request string)

	// Earlier returns what was said in a thread before the given message.
	Earlier(ctx context.Context, in Place, message string) ([]Quote, error)
	// Open reads a file that came with a message.
	Open(ctx context.Context, file File) (string, error)
	// Working shows, until ctx ends, that the agent is busy with the given message.
	// That is empty for an outcome.
	Working(ctx context.Context, in Place, message string)
}

// A Place is a thread, by our ID and by the door's address for it.
type Place struct {
	Thread  string
	Address string
}

// Speech is something that the agent says.
type Speech struct {
	// ID is shared by the drafts of one answer and its final form.
	ID       string
	Agent    string
	Markdown string
	Draft    bool
	// Labelled is set in a thread with a label. A link could then carry its data out, so none may be live.
	Labelled bool
	// Asker is the decider whose question about Request this answers, if it answers one.
	Asker   identity.Account
	Request string
}

// A Service runs sessions.
type Service struct {
	cfg Config
}

// New returns a service and registers its jobs with the store.
func New(cfg Config) *Service {
	s := &Service{cfg}
	turns.Handle(cfg.Store, turnsAtOnce, s.runTurn)
	idleTimers.Handle(cfg.Store, timersAtOnce, s.checkIdle)
	scheduleTimers.Handle(cfg.Store, timersAtOnce, s.checkSchedule)
	firings.Handle(cfg.Store, firingsAtOnce, s.runFiring)
	return s
}

// inThread runs fn with the thread's lock and saves what it does to the thread.
func (s *Service) inThread(ctx context.Context, id string, fn func(*store.Tx, *thread) error) error {
	return s.cfg.Store.Update(ctx, []store.Lock{approvals.ThreadLock(id)}, func(tx *store.Tx) error {
		t, _ := threads.Get(tx, id)
		if err := fn(tx, &t); err != nil {
			return err
		}
		threads.Put(tx, t)
		return nil
	})
}
