package app

import (
	"context"
	"errors"
	"maps"
	"os"
	"reflect"
	"time"

	"github.com/countersign-dev/countersign/internal/config"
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
	return s, files, err
}

// adopt makes s the configuration that decisions follow.
func (a *App) adopt(ctx context.Context, s *snapshot) error {
	if err := a.store.Adopt(ctx, s.config.Digest, s.config.Written); err != nil {
		return err
	}
	if old := a.current.Swap(s); old != s {
		time.AfterFunc(retireAfter, func() { _ = old.config.Close() })
	}
	if errors.Is(a.store.Ready(ctx), store.ErrOutdated) {
		a.log.Warn("another replica has a newer configuration, so this one only stores what arrives; update this file, or touch it to make it the newest")
	}
	return a.inbox.DirectoryChanged(ctx)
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
	if now.same(w.seen) && !force {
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
		a.log.Error("the configuration was not reloaded, and the old one stays in force", "error", err)
		w.seen = now
		problems, _ := errors.AsType[config.Problems](err)
		for _, p := range problems { // the mistake may be in a file that is new to us
			w.seen[p.File], _ = os.Stat(p.File)
		}
		return
	}
	if err := a.adopt(ctx, next); err != nil {
		a.log.Error("the reload is not complete and will be tried again", "error", err)
		return
	}
	w.seen = files
	if was, is := a.started, next.config; was.Listen != is.Listen || was.Store != is.Store || !reflect.DeepEqual(was.Slack, is.Slack) {
		a.log.Warn("changes to listen, store and slack take a restart")
	}
	a.log.Info("configuration reloaded")
}
