// Package app wires the packages into a running bot. The serve and demo commands and the
// tests all start it in the same way.
//
// A reload keeps each back end and agent that has not changed. New ones do not connect before
// their first call, so a failed reload has nothing to close. A replaced one closes when its
// calls have ended. If work that had already begun calls it later, it opens for that call only.
// A load that failed is repeated when one of the files that it depended on changes.
//
// A package whose records or jobs could act twice after a restore needs a Restore function.
// [Restore] calls each of them before the restored store is put in place.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/api"
	"github.com/countersign-dev/countersign/internal/door/console"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/internal/metrics"
	"github.com/countersign-dev/countersign/internal/version"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// Options say what to run. Load and Logger are required.
type Options struct {
	// Load reads the configuration, at start and on each reload.
	Load   func() (*config.Config, error)
	Logger *slog.Logger
	// Drain is how long running jobs get to finish at shutdown.
	Drain time.Duration

	// For tests; see [store.Options].
	Clock        store.Clock
	AroundCommit func(commit func() error) error
	// For tests; it wraps each transaction of the actions' databases.
	AroundCall func(call func() error) error
}

// An App is a bot that holds its store and its port, and is ready to run.
type App struct {
	opts     Options
	log      *slog.Logger
	started  fixed
	store    *store.Store
	slack    *bot.Workspace
	inbox    *bot.Inbox
	requests *approvals.Service
	sessions *session.Service
	console  http.Handler
	api      *api.Server
	listener net.Listener
	operator *operator.Server
	metrics  *metrics.Metrics
	draining atomic.Bool

	current atomic.Pointer[snapshot]
	watcher watcher

	stopSweep atomic.Pointer[context.CancelFunc]

	retiring sync.WaitGroup
}

// Open does all that can fail for a reason that an admin must mend. If it succeeds,
// the caller must call [App.Run].
func Open(ctx context.Context, opts Options) (_ *App, err error) {
	a := &App{opts: opts, log: opts.Logger, metrics: metrics.New(), watcher: newWatcher()}
	first, err := a.load()
	if err != nil {
		return nil, err
	}
	a.started, a.watcher.seen = fixedOf(first.config), first.config.Inputs
	a.current.Store(first)
	defer func() {
		if err != nil {
			err = errors.Join(err, a.close())
		}
	}()

	cfg := first.config
	a.store, err = store.Open(ctx, store.Options{
		Path: cfg.Store.Path, Postgres: cfg.Store.Postgres.Reveal(),
		Clock: opts.Clock, Logger: a.log, Observer: journal{a.log, a.metrics}, AroundCommit: opts.AroundCommit,
	})
	if errors.Is(err, store.ErrInUse) {
		return nil, fmt.Errorf("%w; stop that one first, or use store.postgres to run several", err)
	} else if err != nil {
		return nil, err
	}
	a.offerOperations(ctx) // before Slack, which may keep us waiting
	if a.slack, err = a.connect(ctx); err != nil {
		return nil, err
	}
	a.slack.Observe(a.metrics)
	a.wire()
	a.console = a.wireConsole()
	a.metrics.WatchStore(a.store, func(ctx context.Context) bool { return a.notReady(ctx) == "" })
	if a.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
		return nil, fmt.Errorf("%w; choose another address in `listen`", err)
	}
	// Last, so that a replica which cannot start does not outdate those that run.
	if err := a.adopt(ctx, first); err != nil {
		return nil, err
	}
	if _, err := a.host().AuditKey(ctx); err != nil && !errors.Is(err, store.ErrOutdated) {
		return nil, err
	}
	if err := a.inbox.CatchUp(ctx); err != nil && !errors.Is(err, store.ErrOutdated) {
		return nil, err
	}
	return a, nil
}

// Credentials returns what cfg says of Slack, secrets revealed.
func Credentials(cfg *config.Config) bot.Credentials { return credentials(cfg.Slack) }

func credentials(s config.Slack) bot.Credentials {
	return bot.Credentials{APIURL: s.APIURL, BotToken: s.BotToken.Reveal(), SigningSecret: s.SigningSecret.Reveal(), AppToken: s.AppToken.Reveal()}
}

// connect waits for Slack rather than exit, since nobody may be there to restart us.
func (a *App) connect(ctx context.Context) (*bot.Workspace, error) {
	for wait := time.Second; ; wait = min(2*wait, 30*time.Second) {
		workspace, err := bot.Connect(ctx, credentials(a.started.Slack), a.log)
		if !errors.Is(err, bot.ErrUnreachable) {
			return workspace, err
		}
		a.log.Warn("waiting for Slack", "error", err, "retry_in", wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (a *App) wire() {
	var (
		outbox   *bot.Outbox
		sessions *session.Service
	)
	requests := approvals.New(approvals.Config{
		Store: a.store, Logger: a.log,
		Policy: func() *approvals.Policy { return a.current.Load().policy },
		Changed: func(tx *store.Tx, r approvals.Request, event approvals.Event) {
			outbox.RequestChanged(tx, r, event) // first, so the server's word precedes the agent's
			sessions.RequestChanged(tx, r, event)
			a.inbox.RequestChanged(tx, r)
		},
		SendResult:   func(tx *store.Tx, r approvals.Request, p *approvals.Parcel) { outbox.SendResult(tx, r, p) },
		PauseChanged: func(tx *store.Tx, news string) { a.inbox.PauseChanged(tx, news) },
		LacksStanding: func(tx *store.Tx, thread string, caller identity.Caller) string {
			return sessions.LacksStanding(tx, thread, caller)
		},
		TokenWorks: func(tx *store.Tx, id string) bool {
			_, err := credential.Check(tx, a.current.Load().policy.Directory, id)
			return err == nil
		},
		Members: func(ctx context.Context, channel string) ([]identity.Account, bool, error) {
			return a.inbox.Members(ctx, channel)
		},
		Confirm: func(ctx context.Context, approver identity.Account, roles []string) error {
			return a.inbox.Confirm(ctx, approver, roles)
		},
	})
	a.requests = requests
	outbox = bot.NewOutbox(bot.OutboxConfig{Workspace: a.slack, Store: a.store, Approvals: requests, Files: a.started.Slack.Files})
	sessions = session.New(session.Config{
		Store: a.store, Approvals: requests, Door: outbox, Logger: a.log,
		Settings: func() *session.Settings { return a.current.Load().settings },
	})
	a.inbox = bot.NewInbox(bot.InboxConfig{
		Workspace: a.slack, Store: a.store, Approvals: requests, Sessions: sessions, CatchUp: a.started.Slack.CatchUp,
		Directory: func() *identity.Directory { return a.current.Load().policy.Directory },
		Admins:    func() []string { return a.current.Load().policy.Admins },
		Command:   a.started.Slack.Command,
		LinkPage:  func() string { return console.LinkPage(a.current.Load().config.Console) },
		Tokens:    func() bool { return a.current.Load().config.API.HTTP },
		Refresh:   func(ctx context.Context) { a.reload(ctx, false) },
	})
	a.sessions, a.api = sessions, a.newAPI(sessions)
	identity.HandleJobs(a.store)
	identity.HandleLapseWarnings(a.store, func() *identity.Directory { return a.current.Load().policy.Directory },
		func(tx *store.Tx, to identity.Account, text string) {
			outbox.Whisper(tx, session.Message{Sender: to}, text) // with no address, it is a direct message
		})
}

// Addr is where the bot listens.
func (a *App) Addr() net.Addr { return a.listener.Addr() }

// Store is for tests, which watch its jobs and its log.
func (a *App) Store() *store.Store { return a.store }

// Run serves until ctx ends, then finishes what it has begun and releases everything.
func (a *App) Run(ctx context.Context) error {
	started := a.store.Now()
	// Jobs outlive the doors, so that the last deliveries are still acted on.
	jobs, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	var work errgroup.Group
	// The last checkpoint covers what the last jobs did.
	checkpoints, stopCheckpoints := context.WithCancel(context.WithoutCancel(ctx))
	work.Go(func() error { defer stopCheckpoints(); a.store.Run(jobs, a.opts.Drain); return nil })
	work.Go(func() error { a.logCheckpoints(checkpoints); return nil })

	doors, ctx := errgroup.WithContext(ctx)
	doors.Go(func() error { return a.serveHTTP(ctx) })
	doors.Go(func() error { a.watch(ctx); return nil })
	doors.Go(func() error { a.inbox.KeepHomes(ctx); return nil })
	doors.Go(func() error { a.retain(ctx); return nil })
	doors.Go(func() error { a.watchClock(ctx, started); return nil })
	if a.started.Slack.SocketMode {
		doors.Go(func() error { return a.inbox.RunSocket(ctx) })
	}
	a.log.Info("serving", "version", version.String(), "listen", a.Addr().String(), "socket_mode", a.started.Slack.SocketMode)

	err := doors.Wait()
	a.log.Info("finishing the jobs that are running", "within", a.opts.Drain.String())
	stopJobs()
	defer a.log.Info("stopped")
	return errors.Join(err, work.Wait(), a.close())
}

func (a *App) close() error {
	if a.listener != nil {
		_ = a.listener.Close() // serving has usually closed it
	}
	if a.operator != nil {
		_ = a.operator.Close() // a command that it interrupts reports that itself
	}
	if a.slack != nil {
		a.slack.Close()
	}
	a.retiring.Wait()
	err := a.current.Load().parts().close()
	if a.store != nil {
		err = errors.Join(err, a.store.Close())
	}
	return err
}
