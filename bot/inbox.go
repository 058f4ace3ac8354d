package bot

import (
	"context"
	"net/http"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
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
	transport *transport
	gaps      *gapTracker
	people    *directorySync
	groups    *groupSync
	homes     *homeTabs
	alerts    *adminAlerts
}

// NewInbox returns an inbox and registers its jobs with the store.
func NewInbox(cfg InboxConfig) *Inbox {
	if cfg.Refresh == nil {
		cfg.Refresh = func(context.Context) {}
	}
	// Each part does one job, and uses only parts that are made before it.
	w, s := cfg.Workspace, cfg.Store
	gaps := &gapTracker{store: s, usesSocket: w.credentials.AppToken != "", window: cfg.CatchUp}
	groups := &groupSync{w: w, store: s, directory: cfg.Directory}
	search := &emailSearch{w: w, store: s, directory: cfg.Directory, roundAt: s.Now()}
	people := &directorySync{w: w, store: s, directory: cfg.Directory, groups: groups, search: search}
	watcher := &cardWatcher{w: w, store: s}
	lists := &overviews{store: s, threads: &threadLinks{w: w}, approvals: cfg.Approvals, directory: cfg.Directory, admins: cfg.Admins, command: cfg.Command}
	alerts := &adminAlerts{w: w, store: s, directory: cfg.Directory, admins: cfg.Admins, groups: groups}
	messages := &messageReader{w: w, store: s, sessions: cfg.Sessions, approvals: cfg.Approvals, directory: cfg.Directory, people: people, gaps: gaps}
	history := &historyReader{w: w, store: s, messages: messages, people: people, watcher: watcher}
	homes := &homeTabs{w: w, store: s, people: people, lists: lists}
	reviews := &reviewSender{w: w, store: s, approvals: cfg.Approvals, directory: cfg.Directory, lists: lists}
	decisions := &decisions{store: s, approvals: cfg.Approvals, people: people, reviews: reviews, viewers: &homes.viewers}
	events := &eventRouter{w: w, store: s, messages: messages, people: people, groups: groups, homes: homes, watcher: watcher, gaps: gaps}
	buttons := &interactions{w: w, store: s, approvals: cfg.Approvals, decisions: decisions}
	commands := &slashCommands{
		w: w, store: s, approvals: cfg.Approvals, directory: cfg.Directory, people: people, lists: lists,
		linkPage: cfg.LinkPage, tokensOn: cfg.Tokens,
	}
	transport := &transport{
		w: w, store: s, gaps: gaps, refresh: cfg.Refresh,
		parseEvent: events.parse, parseInteraction: buttons.parse, parseCommand: commands.parse,
	}

	deferred.Handle(s, deferredAtOnce, transport.handleDeferred)
	history.handleJobs()
	peopleJobs.Handle(s, 1, search.findNew)
	alertJobs.Handle(s, 1, alerts.deliver)
	reviewJobs.Handle(s, deferredAtOnce, reviews.deliver)
	modalJobs.Handle(s, deferredAtOnce, reviews.redrawModal)
	return &Inbox{transport: transport, gaps: gaps, people: people, groups: groups, homes: homes, alerts: alerts}
}

// ServeHTTP takes events, interactions and slash commands that Slack has signed.
func (in *Inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) { in.transport.serveHTTP(w, r) }

// RunSocket takes deliveries over Socket Mode until ctx ends or Slack refuses the
// app token.
func (in *Inbox) RunSocket(ctx context.Context) error { return in.transport.runSocket(ctx) }

// Connected reports whether a Socket Mode connection is open.
func (in *Inbox) Connected() bool { return in.gaps.connected() }

// CatchUp has recent history read for messages that were never delivered. Call it at
// start; the inbox does so itself after a gap that it knows of.
func (in *Inbox) CatchUp(ctx context.Context) error { return in.gaps.catchUp(ctx) }

// Resume catches up on a gap that could not be dealt with when it arose. In the background,
// it keeps user groups fresh and looks again for people who were not found. Call it every few
// seconds: in a quiet workspace, no delivery comes to show that the store is back.
func (in *Inbox) Resume(ctx context.Context) {
	in.gaps.resume(ctx)
	in.groups.refreshInBackground(ctx)
	in.people.search.retryInBackground(ctx)
}

// DirectoryChanged reads the user groups, and has the people newly listed by e-mail looked up, so
// that they can be reached before they have said anything. Call it at start and whenever the
// people or roles change.
func (in *Inbox) DirectoryChanged(ctx context.Context) error { return in.people.directoryChanged(ctx) }

// Vet asks Slack about the person behind an account that came by another door, or voted
// a while ago. It fails if they are deciding and Slack does not answer: only a delivery
// from Slack itself shows that an account is still in use.
func (in *Inbox) Vet(ctx context.Context, account identity.Account, deciding bool) error {
	if !deciding {
		return in.people.refreshPerson(ctx, account, lookup{})
	}
	return in.people.refreshPerson(ctx, account, lookup{deciding: true, groups: in.people.directory().Groups()})
}

// Confirm is the [approvals.Confirm] of another door. It is [Inbox.Vet] for someone who is
// deciding, but reads only the user groups that fill roles.
func (in *Inbox) Confirm(ctx context.Context, account identity.Account, roles []string) error {
	return in.people.refreshPerson(ctx, account, lookup{deciding: true, groups: in.people.directory().GroupsOf(roles), roles: roles})
}

// Members is [approvals.Config.Members].
func (in *Inbox) Members(ctx context.Context, channel string) (members []identity.Account, isPrivate bool, err error) {
	return in.people.members(ctx, channel)
}

// KeepHomes publishes the Home tabs of those who have lately opened theirs, and again
// whenever one would look different, until ctx ends.
func (in *Inbox) KeepHomes(ctx context.Context) { in.homes.run(ctx) }

// RequestChanged is the Home tab's part of [approvals.Config.Changed].
func (in *Inbox) RequestChanged(tx *store.Tx, r approvals.Request) {
	if r.Writes || r.Gated() {
		in.homes.viewers.changed(tx)
	}
}

// PauseChanged is [approvals.Config.PauseChanged]: the admins hear of every pause and its end.
func (in *Inbox) PauseChanged(tx *store.Tx, news string) {
	in.alerts.pauseChanged(tx, news)
	in.homes.viewers.changed(tx)
}

// Alert sends a notice to the direct messages of all who hold any of roles.
func (in *Inbox) Alert(ctx context.Context, roles []string, text string) error {
	return in.alerts.send(ctx, roles, text)
}
