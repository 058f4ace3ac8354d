package bot

import (
	"bytes"
	"context"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// homeRecheck finds what no signal announces: a reload, or a change made by a replica
	// that has no viewers.
	homeRecheck = 10 * time.Second
	// After looking at the tabs, the loop rests this many times as long as that took.
	homePauseFactor = 10
	minHomePause    = 50 * time.Millisecond
	// homeRetry is the rest after a failure.
	homeRetry = time.Second
)

// homeTabs keeps the Home tabs of those who are looking up to date.
type homeTabs struct {
	w       *Workspace
	store   *store.Store
	people  *directorySync
	lists   *overviews
	viewers viewers
}

func (h *homeTabs) opened(user, tab string) (task, error) {
	switch {
	case tab != "home":
		return task{}, ignored("another tab than Home was opened")
	case !slackID.MatchString(user):
		return task{}, errMalformed
	}
	return task{run: func(ctx context.Context, canRetry bool) error {
		if err := h.people.refreshSender(ctx, identity.Account(user)); err != nil && canRetry {
			return err
		}
		h.viewers.open(identity.Account(user), "", h.store.Now())
		return nil
	}}, nil
}

// run publishes the Home tabs of those who have lately opened theirs, and again
// whenever one would look different, until ctx ends.
func (h *homeTabs) run(ctx context.Context) {
	for ctx.Err() == nil {
		round, end := context.WithTimeout(ctx, homeRecheck)
		rest := homeRecheck
		if viewers := h.viewers.current(h.store.Now(), end); len(viewers) > 0 {
			rest = h.refreshHomes(ctx, round, viewers)
		}
		_ = sleep(round, rest) // the next to open theirs cuts it short
		end()
	}
}

// refreshHomes publishes the tabs that are out of date, or if none is, waits for a change.
// It returns how long to rest.
func (h *homeTabs) refreshHomes(ctx, round context.Context, viewers []*viewer) (rest time.Duration) {
	var stale []*viewer
	err := h.store.Await(round, homeTopic, func(tx *store.Tx) bool {
		if rest > 0 {
			return true // something has changed since
		}
		began := time.Now()
		stale = h.staleHomes(tx, viewers)
		rest = max(homePauseFactor*time.Since(began), minHomePause)
		return len(stale) > 0
	})
	if err != nil {
		return homeRecheck
	}
	for i, v := range stale {
		if i > 0 && round.Err() != nil {
			break
		}
		err := h.publish(ctx, v)
		if err != nil && ctx.Err() == nil {
			h.w.log.Warn("cannot publish a Home tab", "account", v.account, "error", err)
		}
		if err != nil && !permanent(err) {
			return max(rest, homeRetry)
		}
	}
	return rest
}

func (h *homeTabs) staleHomes(tx *store.Tx, viewers []*viewer) (stale []*viewer) {
	for _, v := range viewers {
		if tx.Now().Sub(v.opened) > noteLife {
			v.note = ""
		}
		if !bytes.Equal(h.lists.overview(tx, v.account).Home(v.note), v.shown) {
			stale = append(stale, v)
		}
	}
	return stale
}

// publish draws v's tab afresh. The time on it is left out of v.shown, or it would always be stale.
func (h *homeTabs) publish(ctx context.Context, v *viewer) error {
	if err := h.lists.learnThreads(ctx, v.account); err != nil {
		return err
	}
	var undated, dated []byte
	err := h.store.View(ctx, func(tx *store.Tx) error {
		o := h.lists.overview(tx, v.account)
		undated = o.Home(v.note)
		o.Drawn = tx.Now()
		dated = o.Home(v.note)
		return nil
	})
	if err == nil {
		err = h.w.publishHome(ctx, v.account, dated)
	}
	if err == nil || permanent(err) {
		v.shown = undated
	}
	return err
}

func (w *Workspace) publishHome(ctx context.Context, account identity.Account, blocks []byte) error {
	home := slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: rawBlocks(blocks)}
	return w.call(ctx, limit{name: "views.publish"}, func() error {
		_, err := w.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: string(account), View: home})
		return err
	})
}
