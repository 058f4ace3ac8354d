package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// Slack cannot list replies by time, so threads are found two ways: among each
// channel's newest messages, and among the newest live sessions.
const (
	rootsPerChannel = pageSize
	liveThreads     = 200

	catchUpAttempts = 12
)

var (
	catchUps = store.Queue[catchUpJob]("bot.catch_up")
	origins  = store.Table[origin]("bot.origin")
)

// A catchUpJob reads one thread, or if it names none, every conversation.
type catchUpJob struct {
	Thread spot      `json:"thread,omitzero"`
	Since  time.Time `json:"since"`
	Gap    int       `json:"gap,omitzero"` // which of origin's
}

// origin is when this store first met Slack. Nothing said before was said to it.
type origin struct {
	Time time.Time `json:"time"`
	// Each replica reports each outage. One sweep covers all reported before it began.
	Gaps    int `json:"gaps,omitzero"`
	Covered int `json:"covered,omitzero"`
}

func (origin) Key() string      { return "origin" }
func (origin) Lock() store.Lock { return "bot/catch_up" }

// CatchUp has recent history read for messages that were never delivered. Call it at
// start; the inbox does so itself after a gap that it knows of.
func (in *Inbox) CatchUp(ctx context.Context) error {
	return in.store.Update(ctx, []store.Lock{origin{}.Lock()}, func(tx *store.Tx) error {
		if o, known := origins.Get(tx, origin{}.Key()); !known {
			origins.Put(tx, origin{Time: time.Now()}) // Slack's time, whatever the store's clock says
		} else if in.deaf() {
			in.missed.Store(true)
		} else if in.cfg.CatchUp > 0 {
			o.Gaps++
			origins.Put(tx, o)
			catchUps.Add(tx, store.Lane{Lock: o.Lock(), Name: "all"}, catchUpJob{Since: time.Now().Add(-in.cfg.CatchUp), Gap: o.Gaps})
		}
		return nil
	})
}

// Resume catches up on a gap that could not be dealt with when it arose. Call it now
// and then: in a quiet workspace, no delivery comes to show that the store is back.
func (in *Inbox) Resume(ctx context.Context) {
	if !in.deaf() && in.missed.Swap(false) && in.CatchUp(ctx) != nil {
		in.missed.Store(true)
	}
}

// deaf is true until the socket opens. A reading then would miss what is said next.
func (in *Inbox) deaf() bool { return in.w.credentials.AppToken != "" && !in.Connected() }

func (in *Inbox) catchUpThread(ctx context.Context, at spot) error {
	if in.cfg.CatchUp == 0 {
		return nil
	}
	lane := store.Lane{Lock: store.Lock("inbox/" + at.Channel), Name: "catch_up"}
	return catchUps.Submit(ctx, in.store, lane, catchUpJob{Thread: at, Since: time.Now().Add(-in.cfg.CatchUp)})
}

// A sweep is one reading of history. What it has seen before, sessions ignore.
type sweep struct {
	*Inbox
	oldest string
}

func (in *Inbox) catchUp(ctx context.Context, job *store.Job, j catchUpJob) error {
	var live []spot
	began, err := view(ctx, in.store, func(tx *store.Tx) origin {
		for _, place := range session.Live(tx, liveThreads) {
			live = append(live, locate(tx, place.Address))
		}
		began, _ := origins.Get(tx, origin{}.Key())
		return began
	})
	if err != nil || j.Gap != 0 && j.Gap <= began.Covered {
		return err
	}
	since := max(j.Since.UnixMicro(), began.Time.UnixMicro())
	s := sweep{in, slackTime(since)}
	if j.Thread.Channel != "" {
		err = s.thread(ctx, j.Thread, "")
	} else if err = errors.Join(in.inspectVoters(ctx), s.everywhere(ctx, live), in.inspectCards(ctx)); err == nil {
		in.w.log.Info("caught up", "since", time.UnixMicro(since))
		return in.store.Update(ctx, []store.Lock{began.Lock()}, func(tx *store.Tx) error {
			o, _ := origins.Get(tx, began.Key())
			o.Covered = began.Gaps
			origins.Put(tx, o)
			job.Finish(tx)
			return nil
		})
	}
	if err != nil && job.Failures()+1 >= catchUpAttempts {
		in.w.log.Error("cannot catch up; messages sent while the bot was away may go unanswered", "error", err)
		return nil
	}
	return err
}

var listingScopes = map[string]string{"public_channel": "channels:read", "private_channel": "groups:read", "im": "im:read", "mpim": "mpim:read"}

// everywhere goes on past a failure, so that one conversation cannot hide the rest.
func (s sweep) everywhere(ctx context.Context, live []spot) (failures error) {
	listed := map[string]bool{}
	for _, kind := range []string{"public_channel", "private_channel", "im", "mpim"} {
		if s.w.lacks(listingScopes[kind]) {
			continue
		}
		channels, err := s.w.conversations(ctx, kind)
		if !permanent(err) { // the app need not have every kind's scope
			failures = cmp.Or(failures, err)
		}
		for _, channel := range channels {
			listed[channel.ID] = true
			failures = cmp.Or(failures, s.channel(ctx, channel.ID, kind, live))
		}
	}
	for _, at := range live {
		if !listed[at.Channel] {
			failures = cmp.Or(failures, s.thread(ctx, at, ""))
		}
	}
	return failures
}

func (s sweep) channel(ctx context.Context, channel, kind string, live []spot) error {
	var roots []message
	for m, err := range s.w.messages(ctx, spot{Channel: channel}, "") {
		if err != nil {
			return s.unlessPermanent(channel, err)
		}
		if len(roots) >= rootsPerChannel && m.TS < s.oldest {
			break
		}
		roots = append(roots, m)
	}
	for _, m := range slices.Backward(roots) {
		var err error
		switch {
		case m.reply(): // also sent to the channel; it comes in its thread's order
		case m.LatestReply >= s.oldest:
			err = s.thread(ctx, m.spot(), kind)
		default:
			err = s.take(ctx, m, kind)
		}
		if err != nil {
			return err
		}
	}
	for _, at := range live {
		if at.Channel == channel && !slices.ContainsFunc(roots, func(m message) bool { return m.TS == at.Root }) {
			if err := s.thread(ctx, at, kind); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s sweep) thread(ctx context.Context, at spot, kind string) error {
	for m, err := range s.w.messages(ctx, at, s.oldest) {
		if err != nil {
			return s.unlessPermanent(at.Channel, err)
		}
		if err := s.take(ctx, m, kind); err != nil {
			return err
		}
	}
	return nil
}

func (s sweep) take(ctx context.Context, m message, kind string) error {
	m.ChannelType = kind
	if m.TS < s.oldest {
		return nil
	}
	if s.fromService(m) {
		return s.receiveAlert(ctx, m, true)
	}
	if typed, skip := s.read(m); skip == nil {
		return s.receive(ctx, m.spot(), typed, true)
	}
	return nil
}

func (s sweep) unlessPermanent(channel string, err error) error {
	if permanent(err) {
		s.w.log.Warn("cannot read a conversation to catch up", "channel", channel, "error", err)
		return nil
	}
	return err
}

// conversations lists those of one kind that the bot is in.
func (w *Workspace) conversations(ctx context.Context, kind string) (all []slack.Channel, err error) {
	query := slack.GetConversationsForUserParameters{Types: []string{kind}, Limit: pageSize, ExcludeArchived: true, TeamID: w.team}
	for {
		var page []slack.Channel
		var next string
		err := w.call(ctx, limit{name: "users.conversations"}, func() (err error) {
			page, next, err = w.api.GetConversationsForUserContext(ctx, &query)
			return err
		})
		if all = append(all, page...); err != nil || next == "" {
			return all, err
		}
		query.Cursor = next
	}
}
