// Package dryrun runs example proposals through the server's own policy code, for
// `countersign policy`. It uses an empty store of its own, so it can run beside a server.
package dryrun

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

// A Runner runs one case at a time.
type Runner struct {
	cfg      *config.Config
	backends *config.Backends
	dir      string
	store    *store.Store
	service  *approvals.Service
	policy   approvals.Policy
	clock    stoppedClock
}

type stoppedClock struct{ now time.Time }

func (c *stoppedClock) Now() time.Time              { return c.now }
func (*stoppedClock) At(time.Time) <-chan time.Time { return nil }

// Open returns a runner, which the caller must close. log hears why a fact could not be read.
func Open(ctx context.Context, cfg *config.Config, log *slog.Logger) (r *Runner, err error) {
	r = &Runner{cfg: cfg, clock: stoppedClock{time.Now()}}
	if r.backends, err = cfg.Open(); err != nil {
		return nil, err
	}
	r.policy.Actions = r.backends.Actions
	if r.dir, err = os.MkdirTemp("", "countersign-policy-"); err != nil {
		return nil, errors.Join(err, r.backends.Close())
	}
	if r.store, err = store.Open(ctx, store.Options{Path: filepath.Join(r.dir, "empty.db"), Clock: &r.clock}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.dir), r.backends.Close())
	}
	r.service = approvals.New(approvals.Config{
		Store: r.store, Logger: log, Policy: func() *approvals.Policy { return &r.policy },
		Changed: func(*store.Tx, approvals.Request, approvals.Event) {},
	})
	return r, nil
}

// Actions returns the configuration's actions, in file order.
func (r *Runner) Actions() []*approvals.Action { return r.backends.Actions }

// Action returns nil if there is none of that name.
func (r *Runner) Action(name string) *approvals.Action {
	if i := slices.IndexFunc(r.Actions(), func(a *approvals.Action) bool { return a.Name() == name }); i >= 0 {
		return r.Actions()[i]
	}
	return nil
}

// Close removes the runner's store, and closes its back ends.
func (r *Runner) Close() error {
	return errors.Join(r.store.Close(), os.RemoveAll(r.dir), r.backends.Close())
}

// A Result is what would come of a case.
type Result struct {
	Verdict approvals.Verdict
	Request approvals.Request
}

// Run judges c, and changes nothing.
func (r *Runner) Run(ctx context.Context, c config.Case) (result Result, err error) {
	cfg := *r.cfg
	cfg.Roles = maps.Clone(cfg.Roles)
	for name, people := range c.Roles {
		role := cfg.Roles[name]
		role.People = slices.Concat(role.People, people)
		cfg.Roles[name] = role
	}
	if r.policy.Directory, err = cfg.Directory(); err != nil {
		return result, err
	}
	if r.clock.now = c.At; c.At.IsZero() {
		r.clock.now = time.Now()
	}
	result.Request, result.Verdict, err = r.service.Rehearse(ctx, c.Case)
	return result, err
}
