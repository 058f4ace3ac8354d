package bot

import (
	"bytes"
	"context"
	"encoding/json"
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

type homeDrawing struct {
	*viewer
	view []byte
}

// refreshHomes publishes the tabs that are out of date, or if none is, waits for a change.
// It returns how long to rest.
func (h *homeTabs) refreshHomes(ctx, round context.Context, viewers []*viewer) (rest time.Duration) {
	var stale []homeDrawing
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
	for i, d := range stale {
		if i > 0 && round.Err() != nil {
			break
		}
		err := h.w.publishHome(ctx, d.account, d.view)
		if err != nil && ctx.Err() == nil {
			h.w.log.Warn("cannot publish a Home tab", "account", d.account, "error", err)
		}
		if err != nil && !permanent(err) {
			return max(rest, homeRetry)
		}
		d.shown = d.view
	}
	return rest
}

func (h *homeTabs) staleHomes(tx *store.Tx, viewers []*viewer) (stale []homeDrawing) {
	for _, v := range viewers {
		if tx.Now().Sub(v.opened) > noteLife {
			v.note = ""
		}
		if view := h.lists.overview(tx, v.account).Home(v.note); !bytes.Equal(view, v.shown) {
			stale = append(stale, homeDrawing{v, view})
		}
	}
	return stale
}

func (w *Workspace) publishHome(ctx context.Context, account identity.Account, blocks []byte) error {
	home := slack.HomeTabViewRequest{Type: slack.VTHomeTab}
	for _, raw := range decodeLenient[[]json.RawMessage](blocks) {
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
