package bot

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const (
	maxDelivery = 1 << 20

	// Slack wants an answer in three seconds. A delivery that takes longer than
	// handleBudget is stored as it came and handled later.
	handleBudget = 1500 * time.Millisecond

	deferredAtOnce = 32
)

// InboxConfig wires an [Inbox]. The fields up to Command are required.
type InboxConfig struct {
	Workspace *Workspace
	Store     *store.Store
	Approvals *approvals.Service
	Sessions  *session.Service
	// Directory returns the current snapshot.
	Directory func() *identity.Directory
	// Admins returns the roles that may pause now.
	Admins func() []string
	// Command is the slash command's name, for the Home tab to mention.
	Command string
	// LinkPage, followed by a ticket, is where a person signs in to link their account. It
	// is required if the directory has a provider.
	LinkPage func() string
	// Tokens, if set, reports whether people can obtain personal tokens now.
	Tokens func() bool
	// Refresh, if set, is called before each delivery is handled, so that a configuration
	// that has just been saved applies to it.
	Refresh func(context.Context)
	// CatchUp is how far back to look for missed messages. Zero turns that off.
	CatchUp time.Duration
}

// An Inbox takes Slack's deliveries, as an [http.Handler] or by [Inbox.RunSocket].
type Inbox struct {
	cfg      InboxConfig
	w        *Workspace
	store    *store.Store
	profiles cache[struct{}] // accounts lately looked up
	groups   cache[struct{}] // groups lately read
	replies  cache[string]   // by thread, the newest reply without a mention
	botUsers cache[bool]     // whether an account is a bot's
	homes    viewers
	missed   atomic.Bool // history is yet to be read for a gap
	sockets  atomic.Int32
}

// NewInbox returns an inbox and registers its jobs with the store.
func NewInbox(cfg InboxConfig) *Inbox {
	if cfg.Refresh == nil {
		cfg.Refresh = func(context.Context) {}
	}
	in := &Inbox{cfg: cfg, w: cfg.Workspace, store: cfg.Store}
	deferred.Handle(in.store, deferredAtOnce, in.handleDeferred)
	catchUps.Handle(in.store, deferredAtOnce, in.catchUp)
	peopleJobs.Handle(in.store, 1, in.findPeople)
	alertJobs.Handle(in.store, 1, in.deliverAlert)
	reviewJobs.Handle(in.store, deferredAtOnce, in.deliverReview)
	return in
}

var deferred = store.Queue[delivery]("bot.deferred")

// A delivery is what either transport brings, already authenticated.
type delivery struct {
	Interaction bool `json:"interaction,omitzero"`
	Command     bool `json:"command,omitzero"`
	Retry       bool `json:"retry,omitzero"`
	// Payload is stored as bytes, because the store is stricter about JSON than Slack.
	Payload []byte `json:"payload"`

	// inline takes a command's answer for the acknowledgement. It is nil once that has gone.
	inline *json.RawMessage
}

// A task is a delivery that has been understood.
type task struct {
	// channel orders the task among others that were put off.
	channel string
	// run may be repeated. Unless patient is false, it fails rather than treat an
	// account as unknown because Slack would not say who it is.
	run func(ctx context.Context, patient bool) error
}

func (in *Inbox) understand(d delivery) (task, error) {
	switch {
	case d.Interaction:
		return in.understandInteraction(d.Payload)
	case d.Command:
		return in.understandCommand(d)
	}
	return in.understandEvent(d.Payload, d.Retry)
}

// accept returns nil once d may be acknowledged.
func (in *Inbox) accept(ctx context.Context, d delivery) error {
	arrived := time.Now()
	t, err := in.understand(d)
	if reason, ok := errors.AsType[ignored](err); ok {
		in.w.log.Debug("delivery ignored", "reason", reason)
		return nil
	} else if err != nil {
		in.w.log.Warn("delivery refused", "reason", err)
		return err
	}
	brief, cancel := context.WithTimeout(ctx, handleBudget)
	defer cancel()
	in.cfg.Refresh(brief)
	if err = t.run(brief, true); err != nil {
		in.w.log.Info("delivery put off", "reason", err)
		err = deferred.Submit(ctx, in.store, store.Lane{Lock: store.Lock("inbox/" + t.channel), Name: "deferred"}, d)
	}
	if in.w.delivered(arrived, err == nil); err != nil {
		in.w.log.Error("cannot store a delivery, so it is not acknowledged", "error", err)
		in.missed.Store(true)
		return rejection{http.StatusServiceUnavailable, "the delivery could not be stored"}
	}
	in.Resume(ctx)
	return nil
}

// patientAttempts spans about half a minute of the store's back-off.
const patientAttempts = 7

func (in *Inbox) handleDeferred(ctx context.Context, job *store.Job, d delivery) error {
	d.Retry = true // as late as one
	t, err := in.understand(d)
	if err != nil {
		in.w.log.Error("a stored delivery is no longer acceptable", "reason", err)
		return nil
	}
	in.cfg.Refresh(ctx) // a slow reload may be why it was put off
	return t.run(ctx, job.Failures() < patientAttempts)
}

var (
	errMalformed = rejection{http.StatusBadRequest, "the body is not a Slack delivery"}
	errForeign   = rejection{http.StatusForbidden, "the delivery is for another app or workspace"}
)

// ours reports whether a delivery that names this app, team and enterprise is for us.
func (w *Workspace) ours(app, team, enterprise string) bool {
	if app != "" && w.app != "" && app != w.app {
		return false
	}
	return team != "" && team == w.team || enterprise != "" && enterprise == w.enterprise
}
