package approvals

import (
	"context"
	"log/slog"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// Each execution holds a connection to its target; a timer only touches the store.
const (
	executionsAtOnce = 64
	timersAtOnce     = 16
)

// A Policy is an immutable snapshot of the configuration.
type Policy struct {
	Directory *identity.Directory
	Actions   []*Action
	// Admins are the roles that may pause, and record an unknown outcome. That gives
	// them no right to approve.
	Admins []string
	// SignInPage, followed by an ID, is where a person signs in to approve that request.
	SignInPage string
	// MaxPending caps a thread's open requests, and MaxProposals a session's requests
	// that write or need approval. Zero is no cap.
	MaxPending, MaxProposals int
	// Ledgers holds every configured target, used by an action or not, so that an
	// interrupted write can be traced after its action has changed.
	Ledgers map[string]Ledger
}

func (p *Policy) action(name string) *Action {
	if i := slices.IndexFunc(p.Actions, func(a *Action) bool { return a.Name() == name }); i >= 0 {
		return p.Actions[i]
	}
	return nil
}

// current returns r's action, unless its definition has changed or gone.
func (p *Policy) current(r record) *Action {
	if a := p.action(r.Action); a != nil && a.Version() == r.PolicyVersion {
		return a
	}
	return nil
}

// Config wires a [Service]. Every field but PauseChanged and Vet is required.
type Config struct {
	Store *store.Store
	// Policy returns the current snapshot. It is called once per operation.
	Policy func() *Policy
	// Changed is called inside each transaction that creates or changes a request,
	// with the thread's lock held. It may only write records and jobs.
	Changed func(*store.Tx, Request, Event)
	// PauseChanged is called in the same way, with [PauseLock] held, for each pause and
	// each end of one. The news is a sentence or two for people.
	PauseChanged func(tx *store.Tx, news string)
	// Vet brings the directory up to date on an account. It is called before a write for
	// each vote that is over a minute old, and nothing is written while it fails.
	Vet    func(context.Context, identity.Account) error
	Logger *slog.Logger
}

// A Service proposes, decides and executes requests.
type Service struct {
	cfg Config
}

// New returns a service and registers its jobs with the store.
func New(cfg Config) *Service {
	s := &Service{cfg}
	executions.Handle(cfg.Store, executionsAtOnce, s.execute)
	lateOutcomes.Handle(cfg.Store, timersAtOnce, s.recordLate)
	timers.Handle(cfg.Store, timersAtOnce, s.tick)
	grantChecks.Handle(cfg.Store, timersAtOnce, s.checkGrant)
	releases.Handle(cfg.Store, 1, s.release)
	announcements.Handle(cfg.Store, timersAtOnce, s.announce)
	return s
}

// Actions lists what an agent can propose now.
func (s *Service) Actions() []*Action { return slices.Clone(s.cfg.Policy().Actions) }

// Await returns the request once done accepts it.
func (s *Service) Await(ctx context.Context, id string, done func(Request) bool) (r Request, err error) {
	err = s.cfg.Store.Await(ctx, topic(id), func(tx *store.Tx) bool {
		var found bool
		r, found = Get(tx, id)
		return found && done(r)
	})
	return r, err
}

func topic(id string) string { return "request/" + id }

func (s *Service) load(ctx context.Context, id string) (r record, err error) {
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		r, _ = requests.Get(tx, id)
		return nil
	})
	return r, err
}

// change runs fn on a fresh copy of r under its locks, if its state is still r's.
func (s *Service) change(ctx context.Context, r record, fn func(*store.Tx, record)) error {
	return s.cfg.Store.Update(ctx, r.locks(), func(tx *store.Tx) error {
		if fresh, _ := requests.Get(tx, r.ID); fresh.State == r.State {
			fn(tx, fresh)
		}
		return nil
	})
}

// publish stores a change that people should see, and tells those who wait for it.
func (s *Service) publish(tx *store.Tx, r record, event Event) {
	r.Revision++
	r.relist(tx)
	requests.Put(tx, r)
	tx.Signal(topic(r.ID))
	s.cfg.Changed(tx, r.view(), event)
}

// settle is the only way to a settled state.
func (s *Service) settle(tx *store.Tx, r record, state State, reason string) {
	r.State, r.Reason, r.Held, r.Settled = state, reason, false, tx.Now()
	openRequests.Delete(tx, openRequest{r.Thread, r.ID})
	if r.OnceKey != "" && state != Applied && state != Unknown && state != Redeemed {
		reservations.Delete(tx, r.reservation())
	}
	r.settleCharges(tx)
	entry := r.entry(string(state))
	entry.Reason, entry.Changes = reason, r.Changes
	if r.Closing != nil {
		entry.Person, entry.Account = r.Closing.Person, r.Closing.Account
	}
	if state == Applied || state == Redeemed {
		entry.Arguments = r.Arguments
	}
	audit(tx, entry)
	s.publish(tx, r, OnSettled)
}

// SignInPage returns [Policy.SignInPage] as it is now.
func (s *Service) SignInPage() string { return s.cfg.Policy().SignInPage }
