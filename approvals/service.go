package approvals

import (
	"context"
	"log/slog"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	executionsAtOnce = 64 // for each back end, unless it takes fewer
	timersAtOnce     = 16 // a timer only touches the store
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
	// Digest, if set, must change with the people, roles or actions. It lets [Service.Review]
	// skip a policy that it has seen.
	Digest string
}

func (p *Policy) action(name string) *Action {
	if i := slices.IndexFunc(p.Actions, func(a *Action) bool { return a.Name() == name }); i >= 0 {
		return p.Actions[i]
	}
	return nil
}

// Config wires a [Service]. Every field but PauseChanged, Confirm, Vet, LacksStanding,
// TokenWorks, Members and SendResult is required.
type Config struct {
	Store *store.Store
	// Policy returns the current snapshot. It may be called inside a transaction.
	Policy func() *Policy
	// Changed is called inside each transaction that creates or changes a request,
	// with the thread's lock held. It may only write records and jobs.
	Changed func(*store.Tx, Request, Event)
	// PauseChanged is called in the same way, with [PauseLock] held, for each pause and
	// each end of one. The news is a sentence or two for people.
	PauseChanged func(tx *store.Tx, news string)
	// Confirm is called before a write for each vote that is over a minute old or, if groups
	// fill the request's roles, was not given just now. Nothing is written while it fails. It
	// is also called for a no from someone whose roles are not known yet.
	Confirm Confirm
	// Vet is called in its place if Confirm is nil.
	Vet func(context.Context, identity.Account) error
	// LacksStanding returns why a requester may no longer ask for anything in a thread, or "". It
	// is called in the transaction in which they accept a suggestion or undo a request, and
	// before a write that waited for its time with no person's approval.
	LacksStanding func(tx *store.Tx, thread string, caller identity.Caller) string
	// TokenWorks reports whether an [Origin.Token] is still valid. It is called before such a write too.
	TokenWorks func(tx *store.Tx, id string) bool
	// Members returns who is in a conversation besides the bot, if it is private. Without it, no
	// action with a label can be proposed.
	Members func(ctx context.Context, channel string) (members []identity.Account, private bool, err error)
	// SendResult is called like Changed, and just before it, as a request or a step with a
	// [ResultDelivery] is settled. It adds a job that calls [Service.CheckRecipient], delivers the
	// parcel and calls [Service.EndDelivery]. With no parcel, it tells the thread that the result is
	// lost. Without it, no action with [Returns.To] can be proposed.
	SendResult func(*store.Tx, Request, *Parcel)
	Logger     *slog.Logger
}

// A Service proposes, decides and executes requests.
type Service struct {
	cfg           Config
	confirmations *planConfirmations
}

// New returns a service and registers its jobs with the store.
func New(cfg Config) *Service {
	s := &Service{cfg, new(planConfirmations)}
	executions.Handle(cfg.Store, executionsAtOnce, s.execute)
	lateOutcomes.Handle(cfg.Store, timersAtOnce, s.recordLate)
	timers.Handle(cfg.Store, timersAtOnce, s.runTimer)
	followJobs.Handle(cfg.Store, timersAtOnce, s.follow)
	keptNoChecks.Handle(cfg.Store, timersAtOnce, s.decideKeptNo)
	reviews.Handle(cfg.Store, 1, s.review)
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
		r = r.withSteps(tx)
		return nil
	})
	return r, err
}

// SignInPage returns [Policy.SignInPage] as it is now.
func (s *Service) SignInPage() string { return s.cfg.Policy().SignInPage }
