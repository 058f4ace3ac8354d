package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// A Restoration reports a restore.
type Restoration struct {
	Backup   store.BackupInfo
	Requests approvals.Restoration
	Tokens   int // those that were revoked
	// Replaced is whether there was a store, which has been kept.
	Replaced bool
}

// Restore makes cfg's store of a backup, after each package has disarmed whatever in it
// could act a second time. For keepAs, see [store.RestoreOptions].
func Restore(ctx context.Context, cfg *config.Config, backup io.Reader, keepAs string) (r Restoration, err error) {
	target, err := operator.StoreOptions(cfg)
	if err != nil {
		return r, err
	}
	backends, err := cfg.Open()
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, backends.Close()) }()
	prepare := func(ctx context.Context, s *store.Store, info store.BackupInfo) (err error) {
		r.Backup = info
		if r.Requests, err = approvals.Restore(ctx, s, &approvals.Policy{Actions: backends.Actions, Ledgers: backends.Ledgers()}, info.Taken); err != nil {
			return err
		}
		if r.Tokens, err = credential.Restore(ctx, s); err != nil {
			return err
		}
		if err := errors.Join(identity.Restore(ctx, s), session.Restore(ctx, s)); err != nil {
			return err
		}
		return bot.Restore(ctx, s, cfg.Admins, r.String())
	}
	r.Replaced, err = store.Restore(ctx, backup, store.RestoreOptions{Target: target, KeepAs: keepAs, Prepare: prepare})
	return r, err
}

// String is for whoever restored, and for the admins.
func (r Restoration) String() string {
	did := r.Requests
	lines := []string{
		fmt.Sprintf("Countersign was restored from a backup of %s.", r.Backup.Taken.Format(time.RFC3339)),
		fmt.Sprintf("Requests that were open: %d applied since, %d closed as not applied, %d unknown.", len(did.Applied), len(did.Stale), len(did.Unknown)),
		fmt.Sprintf("Later writes found in countersign_applied: %d. Grants ended: %d. API tokens revoked: %d.", did.Recovered, did.GrantsEnded, r.Tokens),
	}
	if len(did.Unknown) > 0 {
		lines = append(lines, "An admin has to check each unknown one, and record what happened on its card: "+strings.Join(did.Unknown, ", ")+".")
	}
	lines = append(lines, `Every action is paused until an admin tells the bot "resume all".`)
	if len(did.Blind) > 0 {
		lines = append(lines, `These have a pause of their own, as their budgets and once_per do not count what they did after the backup. Check that, then say "resume" and the name: `+
			strings.Join(did.Blind, ", ")+".")
	}
	return strings.Join(lines, "\n")
}
