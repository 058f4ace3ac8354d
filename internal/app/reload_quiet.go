package app

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/internal/config"
)

// quiet is how long a file must be left alone before it counts as saved.
const quiet = 100 * time.Millisecond

// loadWhole loads the files once they have been left alone, since half of a file can be
// valid and mean something else. Unless ctx ends first, it notes them as seen.
func (a *App) loadWhole(ctx context.Context, now config.Inputs) (*snapshot, error) {
	for before := a.watcher.seen; ; {
		for ; !now.Same(before); before, now = now, now.Now() {
			if err := waitQuiet(ctx); err != nil {
				return nil, err
			}
		}
		loaded, err := a.load()
		read := now
		if wrong, ok := errors.AsType[*config.LoadError](err); ok {
			read = wrong.Inputs
		} else if err == nil {
			read = loaded.config.Inputs
		}
		if !read.Same(now) { // it read a file that has not been waited for
			if err := waitQuiet(ctx); err != nil {
				return nil, err
			}
		}
		if before, now = read, read.Now(); now.Same(read) {
			a.watcher.seen = read
			return loaded, err
		}
	}
}

func waitQuiet(ctx context.Context) error {
	select {
	case <-time.After(quiet):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
