package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/config"
)

// Replay judges the history in current's store under the runner's configuration, and passes found
// each finding as it comes. A runner can replay once.
func (r *Runner) Replay(ctx context.Context, current *config.Config, since time.Time, found func(replay.Finding) error) (summary replay.Summary, err error) {
	backends, err := current.Open()
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, backends.Close()) }()
	before, err := policyOf(current, backends)
	if err != nil {
		return summary, err
	}
	if r.policy, err = policyOf(r.cfg, r.backends); err != nil {
		return summary, err
	}

	history, sink := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := operator.History.Call(ctx, current, operator.None{}, sink)
		sink.CloseWithError(err)
		written <- err
	}()
	summary, err = r.service.Replay(ctx, history, &before, since, found)
	history.CloseWithError(err)
	return summary, cmp.Or(err, <-written)
}

func policyOf(cfg *config.Config, backends *config.Backends) (approvals.Policy, error) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Databases)) {
		// Its address is part of each fact and run, which would all seem to have changed.
		if cfg.Databases[name].Unset() {
			return approvals.Policy{}, fmt.Errorf("a replay connects to no database, but needs the URL of %s to tell whether it has changed; `countersign check` says what is missing", name)
		}
	}
	if len(cfg.Unaddressed) > 0 {
		return approvals.Policy{}, fmt.Errorf("a replay calls no service, but needs the address of %s to tell whether it has changed; `countersign check` says what is missing", cfg.Unaddressed[0])
	}
	directory, err := cfg.Directory()
	return approvals.Policy{Directory: directory, Actions: backends.Actions, MaxPending: cfg.Sessions.MaxPending, MaxProposals: cfg.Sessions.MaxProposals}, err
}
