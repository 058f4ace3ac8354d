package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// homeRecheck finds what no signal announces: a reload, or a change made by a replica
	// that has no viewers.
	homeRecheck = 10 * time.Second
	// After looking at the tabs, the loop rests this many times as long as that took.
	homeRest    = 10
	minHomeRest = 50 * time.Millisecond
)

func (in *Inbox) homeOpened(user, tab string) (task, error) {
	switch {
	case tab != "home":
		return task{}, ignored("another tab than Home was opened")
	case !slackID.MatchString(user):
		return task{}, errMalformed
	}
	return task{run: func(ctx context.Context, patient bool) error {
		if err := in.vet(ctx, identity.Account(user), false); err != nil && patient {
			return err
		}
		in.homes.open(identity.Account(user), "", in.store.Now())
		return nil
	}}, nil
}

// RequestChanged is the Home tab's part of [approvals.Config.Changed].
func (in *Inbox) RequestChanged(tx *store.Tx, r approvals.Request) {
	if r.Writes || r.Gated() {
		in.homes.changed(tx)
	}
}

// KeepHomes publishes the Home tabs of those who have lately opened theirs, and again
// whenever one would look different, until ctx ends.
func (in *Inbox) KeepHomes(ctx context.Context) {
	for ctx.Err() == nil {
		round, end := context.WithTimeout(ctx, homeRecheck)
		rest := homeRecheck
		if viewers := in.homes.current(in.store.Now(), end); len(viewers) > 0 {
			rest = in.refreshHomes(ctx, round, viewers)
		}
		_ = sleep(round, rest) // the next to open theirs cuts it short
		end()
	}
}

type homeDrawing struct {
	*viewer
	view []byte
}

// refreshHomes publishes the tabs that are out of date, or if none is, waits for a change.
// It returns how long to rest.
func (in *Inbox) refreshHomes(ctx, round context.Context, viewers []*viewer) (rest time.Duration) {
	var stale []homeDrawing
	err := in.store.Await(round, homeTopic, func(tx *store.Tx) bool {
		if rest > 0 {
			return true // something has changed since
		}
		began := time.Now()
		stale = in.staleHomes(tx, viewers)
		rest = max(homeRest*time.Since(began), minHomeRest)
		return len(stale) > 0
	})
	if err != nil {
		return homeRecheck
	}
	for i, d := range stale {
		if i > 0 && round.Err() != nil {
			break
		}
		err := in.w.publishHome(ctx, d.account, d.view)
		if err != nil && ctx.Err() == nil {
			in.w.log.Warn("cannot publish a Home tab", "account", d.account, "error", err)
		}
		if err != nil && !permanent(err) {
			return max(rest, spacing)
		}
		d.shown = d.view
	}
	return rest
}

func (in *Inbox) staleHomes(tx *store.Tx, viewers []*viewer) (stale []homeDrawing) {
	for _, v := range viewers {
		if tx.Now().Sub(v.opened) > noteLife {
			v.note = ""
		}
		if view := in.overview(tx, v.account).Home(v.note); !bytes.Equal(view, v.shown) {
			stale = append(stale, homeDrawing{v, view})
		}
	}
	return stale
}

func (w *Workspace) publishHome(ctx context.Context, account identity.Account, blocks []byte) error {
	home := slack.HomeTabViewRequest{Type: slack.VTHomeTab}
	for _, raw := range loosely[[]json.RawMessage](blocks) {
		home.Blocks.BlockSet = append(home.Blocks.BlockSet, rawBlock{raw})
	}
	return w.call(ctx, limit{name: "views.publish"}, func() error {
		_, err := w.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: string(account), View: home})
		return err
	})
}

// A rawBlock passes through slack-go as render wrote it.
type rawBlock struct{ json.RawMessage }

func (rawBlock) BlockType() slack.MessageBlockType { return "" }
func (rawBlock) ID() string                        { return "" }
