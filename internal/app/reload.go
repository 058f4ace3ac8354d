package app

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

// Files are polled, which works through symlinks, network mounts and editors that
// rename. Each delivery looks too, so this only matters to an idle bot.
const pollEvery = time.Second

type watcher struct {
	busy chan struct{} // a mutex that a delivery can stop waiting for
	// seen is what the last load depended on, whether or not it worked.
	seen config.Inputs
	// failure is why the last load failed, if it did.
	failure string
	// retryAt is set if that failure was not the files', and so may pass by itself.
	retryAt time.Time
	// loaded has yet to be adopted in full, as when the store is away.
	loaded *snapshot
	// announced is the last directory that Slack was asked about.
	announced *identity.Directory
}

func newWatcher() watcher { return watcher{busy: make(chan struct{}, 1)} }

// load returns a snapshot that shares with the current one all that has not changed. Its
// other parts have started nothing, so one that is never adopted needs no closing.
func (a *App) load() (*snapshot, error) {
	cfg, err := a.opts.Load()
	if err != nil {
		return nil, err
	}
	// A people file changes with nobody looking, so it must not stop a restart either.
	if starting := a.current.Load() == nil; starting && len(cfg.Strays) > 0 && !cfg.PeopleApart {
		return nil, cfg.Strays
	}
	for _, stray := range cfg.Strays {
		a.log.Error("a name in a role is nobody's and holds nothing", "problem", stray.String())
	}
	for _, warning := range cfg.Warnings {
		a.log.Warn(warning.String())
	}
	s, err := newSnapshot(cfg, a.current.Load(), a.log)
	if err != nil {
		return nil, err
	}
	for _, db := range s.backends.Databases {
		if db.AroundCall == nil && a.opts.AroundCall != nil { // one that was kept is in use
			db.AroundCall = a.opts.AroundCall
		}
	}
	a.metrics.WatchActions(s.backends.Actions)
	a.metrics.WatchAgents(s.settings.Agents)
	return s, nil
}

// adopt makes s the configuration that decisions follow. It is safe to repeat.
func (a *App) adopt(ctx context.Context, s *snapshot) error {
	if err := a.store.Adopt(ctx, s.config.Digest, s.config.Written); err != nil {
		return err
	}
	if old := a.current.Swap(s); old != s {
		a.retire(old.partsNotIn(s))
		if old.config.Retention != s.config.Retention {
			a.retentionChanged()
		}
		if len(s.config.Strays) > len(old.config.Strays) {
			defer a.alert(ctx, "The configuration was reloaded, but a role names someone who is not in its people. That name holds nothing.")
		}
	}
	directoryErr := a.announce(ctx, s.policy.Directory) // first, so that the review knows a new group's members
	if err := a.requests.Review(ctx); err != nil && !errors.Is(err, store.ErrOutdated) {
		return err
	}
	if err := a.syncSchedules(ctx); err != nil {
		return err
	}
	if errors.Is(a.store.Ready(ctx), store.ErrOutdated) {
		a.log.Warn("another replica has a newer configuration, so this one only stores what arrives; update this file, or touch it to make it the newest")
	}
	return directoryErr
}

func (a *App) announce(ctx context.Context, directory *identity.Directory) error {
	if directory == a.watcher.announced {
		return nil
	}
	err := a.inbox.DirectoryChanged(ctx)
	if a.watcher.announced = directory; err != nil {
		a.watcher.announced = nil
	}
	return err
}

// retire closes each part as soon as the calls that are using it have ended.
func (a *App) retire(replaced parts) {
	a.retiring.Go(func() {
		if err := replaced.close(); err != nil {
			a.log.Warn("a replaced configuration did not close cleanly", "error", err)
		}
	})
}

// Reload reads the configuration again, whether or not its files have changed.
func (a *App) Reload(ctx context.Context) { a.reload(ctx, true) }

func (a *App) watch(ctx context.Context) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			a.reload(ctx, false)
			a.inbox.Resume(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (a *App) reload(ctx context.Context, force bool) {
	w := &a.watcher
	select {
	case w.busy <- struct{}{}:
		defer func() { <-w.busy }()
	case <-ctx.Done():
		return
	}
	now := w.seen.Now()
	asked := force || !now.Same(w.seen) || now.Mended()
	if asked || !w.retryAt.IsZero() && time.Now().After(w.retryAt) {
		var err error
		if w.loaded, err = a.loadWhole(ctx, now); err != nil {
			if !errors.Is(err, ctx.Err()) {
				a.loadFailed(ctx, err, asked)
			}
			return
		}
		w.failure, w.retryAt = "", time.Time{}
	}
	if w.loaded == nil {
		return
	}
	if err := a.adopt(ctx, w.loaded); err != nil {
		a.log.Error("the reload is not complete and will be tried again", "error", err)
		a.metrics.Reloaded(false)
		return
	}
	if !reflect.DeepEqual(a.started, fixedOf(w.loaded.config)) {
		a.log.Warn("changes to listen, store and slack take a restart")
	}
	w.loaded = nil
	a.metrics.Reloaded(true)
	a.log.Info("configuration reloaded")
}

func (a *App) loadFailed(ctx context.Context, err error, asked bool) {
	w := &a.watcher
	if asked || err.Error() != w.failure {
		a.log.Error("the configuration was not reloaded, and the old one stays in force", "error", err)
		a.metrics.Reloaded(false)
	}
	if w.failure == "" {
		a.alert(ctx, "The configuration was changed but could not be reloaded. The old one stays in force, with every right that it gave.")
	}
	w.failure, w.retryAt = err.Error(), time.Now().Add(pollEvery)
	if errors.As(err, new(*config.LoadError)) {
		w.retryAt = time.Time{}
	}
}

// alert tells the admins. It quotes nothing from the files: Slack is no place for them.
func (a *App) alert(ctx context.Context, text string) {
	admins := a.current.Load().config.Admins
	if len(admins) == 0 {
		return
	}
	if err := a.inbox.Alert(ctx, admins, text+" The server's log and `countersign check` give the details."); err != nil {
		a.log.Error("cannot alert the admins", "error", err)
	}
}
