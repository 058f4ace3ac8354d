package app

import (
	"context"
	"errors"
	"maps"
	"os"
	"reflect"
	"time"

	"github.com/countersign-dev/countersign/store"
)

const (
	// Files are polled, which works through symlinks, network mounts and editors that
	// rename. Each delivery looks too, so this only matters to an idle bot.
	pollEvery = time.Second
	// quiet is how long a file must be left alone before it counts as saved.
	quiet = 100 * time.Millisecond
	// retireAfter outlasts any operation that still holds the old snapshot.
	retireAfter = 2 * time.Minute
)

type watcher struct {
	busy chan struct{} // a mutex that a delivery can stop waiting for
	seen fileStates
	// failure is why the last load failed, if it did.
	failure string
	failed  time.Time
}

func newWatcher() watcher { return watcher{busy: make(chan struct{}, 1)} }

// fileStates holds nil for a file that cannot be read.
type fileStates map[string]os.FileInfo

func (f fileStates) again() fileStates {
	now := fileStates{}
	for path := range f {
		now[path], _ = os.Stat(path)
	}
	return now
}

// forgotten returns states in which every file will seem to have changed.
func (f fileStates) forgotten() fileStates {
	blank := fileStates{}
	for path := range f {
		blank[path] = nil
	}
	return blank
}

func (f fileStates) same(other fileStates) bool {
	return maps.EqualFunc(f, other, func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	})
}

// load returns a snapshot and the state of the files that it was read from.
func (a *App) load() (*snapshot, fileStates, error) {
	began := time.Now()
	cfg, err := a.opts.Load()
	if err != nil {
		return nil, nil, err
	}
	// A people file changes with nobody looking, so it must not stop a restart either.
	if starting := a.current.Load() == nil; starting && len(cfg.Strays) > 0 && !cfg.PeopleApart {
		return nil, nil, cfg.Strays
	}
	for _, stray := range cfg.Strays {
		a.log.Error("a name in a role is nobody's and holds nothing", "problem", stray.String())
	}
	for _, warning := range cfg.Warnings {
		a.log.Warn(warning.String())
	}
	files := fileStates{}
	for _, path := range cfg.Files {
		files[path], _ = os.Stat(path)
		if info := files[path]; info != nil && info.ModTime().After(began) && info.ModTime().Before(time.Now()) {
			files[path] = nil // it was saved while we read it
		}
	}
	s, err := newSnapshot(cfg, a.log)
	if err != nil {
		return nil, nil, err
	}
	for _, db := range s.backends.Databases {
		db.AroundCall = a.opts.AroundCall
	}
	a.metrics.WatchActions(s.backends.Actions)
	a.metrics.WatchAgents(s.settings.Agents)
	return s, files, nil
}

// adopt makes s the configuration that decisions follow.
func (a *App) adopt(ctx context.Context, s *snapshot) error {
	if err := a.store.Adopt(ctx, s.config.Digest, s.config.Written); err != nil {
		return err
	}
	if old := a.current.Swap(s); old != s {
		a.retiring.Go(func() { a.retire(old) })
		if old.config.Retention != s.config.Retention {
			a.retentionChanged()
		}
	}
	directoryErr := a.inbox.DirectoryChanged(ctx) // first, so that the review knows a new group's members
	if err := a.requests.Review(ctx); err != nil && !errors.Is(err, store.ErrOutdated) {
		return err
	}
	if errors.Is(a.store.Ready(ctx), store.ErrOutdated) {
		a.log.Warn("another replica has a newer configuration, so this one only stores what arrives; update this file, or touch it to make it the newest")
	}
	return directoryErr
}

// retire closes a replaced snapshot once it is out of use, or at shutdown.
func (a *App) retire(old *snapshot) {
	select {
	case <-time.After(retireAfter):
	case <-a.closing:
	}
	if err := old.close(); err != nil {
		a.log.Warn("a replaced configuration did not close cleanly", "error", err)
	}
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
	now := w.seen.again()
	asked := force || !now.same(w.seen)
	// A failure can be mended where we are not looking: in a file's permissions, or in
	// a file that only the failed configuration names.
	if !asked && (w.failure == "" || time.Since(w.failed) < pollEvery) {
		return
	}
	// Half of a file can be valid and mean something else, so wait for the whole.
	for before := w.seen; !now.same(before); before, now = now, now.again() {
		select {
		case <-time.After(quiet):
		case <-ctx.Done():
			return
		}
	}
	next, files, err := a.load()
	if err != nil {
		if asked || err.Error() != w.failure {
			a.log.Error("the configuration was not reloaded, and the old one stays in force", "error", err)
			a.metrics.Reloaded(false)
		}
		if w.failure == "" {
			a.alert(ctx, "The configuration was changed but could not be reloaded. The old one stays in force, with every right that it gave.")
		}
		w.seen, w.failure, w.failed = now, err.Error(), time.Now()
		return
	}
	previous := a.current.Load().config
	if err := a.adopt(ctx, next); err != nil {
		a.log.Error("the reload is not complete and will be tried again", "error", err)
		a.metrics.Reloaded(false)
		if a.current.Load() != next {
			_ = next.close() // it has not connected
		}
		w.seen = now.forgotten()
		return
	}
	w.seen, w.failure = files, ""
	if len(next.config.Strays) > len(previous.Strays) {
		a.alert(ctx, "The configuration was reloaded, but a role names someone who is not in its people. That name holds nothing.")
	}
	if was, is := a.started, next.config; was.Listen != is.Listen || was.Store != is.Store || !reflect.DeepEqual(was.Slack, is.Slack) {
		a.log.Warn("changes to listen, store and slack take a restart")
	}
	a.metrics.Reloaded(true)
	a.log.Info("configuration reloaded")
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
