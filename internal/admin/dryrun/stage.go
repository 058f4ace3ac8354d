// Package dryrun runs supposed proposals through the production evaluator, for
// `countersign policy`. Its store is empty and its own, so it can run beside a server.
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

// A Stage runs one case at a time.
type Stage struct {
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

// Open returns a stage, which the caller must close. log hears why a fact could not be read.
func Open(ctx context.Context, cfg *config.Config, log *slog.Logger) (s *Stage, err error) {
	s = &Stage{cfg: cfg, clock: stoppedClock{time.Now()}}
	if s.backends, err = cfg.Open(); err != nil {
		return nil, err
	}
	s.policy.Actions = s.backends.Actions
	if s.dir, err = os.MkdirTemp("", "countersign-policy-"); err != nil {
		return nil, errors.Join(err, s.backends.Close())
	}
	if s.store, err = store.Open(ctx, store.Options{Path: filepath.Join(s.dir, "empty.db"), Clock: &s.clock}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir), s.backends.Close())
	}
	s.service = approvals.New(approvals.Config{
		Store: s.store, Logger: log, Policy: func() *approvals.Policy { return &s.policy },
		Changed: func(*store.Tx, approvals.Request, approvals.Event) {},
	})
	return s, nil
}

// Actions returns the configuration's actions, in file order.
func (s *Stage) Actions() []*approvals.Action { return s.backends.Actions }

// Close removes the stage's store, and closes its back ends.
func (s *Stage) Close() error {
	return errors.Join(s.store.Close(), os.RemoveAll(s.dir), s.backends.Close())
}

// A Result is what would come of a case.
type Result struct {
	Verdict approvals.Verdict
	Request approvals.Request
}

// Run rehearses c.
func (s *Stage) Run(ctx context.Context, c config.Case) (result Result, err error) {
	cfg := *s.cfg
	cfg.Roles = maps.Clone(cfg.Roles)
	for name, people := range c.Roles {
		role := cfg.Roles[name]
		role.People = slices.Concat(role.People, people)
		cfg.Roles[name] = role
	}
	if s.policy.Directory, err = cfg.Directory(); err != nil {
		return result, err
	}
	if s.clock.now = c.At; c.At.IsZero() {
		s.clock.now = time.Now()
	}
	result.Request, result.Verdict, err = s.service.Rehearse(ctx, c.Case)
	return result, err
}
