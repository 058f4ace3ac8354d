package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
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

// A historyReader finds out from Slack what the missed deliveries would have said.
type historyReader struct {
	w        *Workspace
	store    *store.Store
	messages *messageReader
	people   *directorySync
	watcher  *cardWatcher
}

func (h *historyReader) catchUp(ctx context.Context, job *store.Job, j catchUpJob) error {
	var live []location
	began, err := view(ctx, h.store, func(tx *store.Tx) catchUpState {
		for _, place := range session.Live(tx, liveThreads) {
			live = append(live, locate(tx, place.Address))
		}
		began, _ := catchUpStates.Get(tx, catchUpState{}.Key())
		return began
	})
	if err != nil || j.Gap != 0 && j.Gap <= began.Covered {
		return err
	}
	since := max(j.Since.UnixMicro(), began.Time.UnixMicro())
	s := historyScan{h.w, h.messages, slackTime(since)}
	if j.Thread.Channel != "" {
		err = s.thread(ctx, j.Thread, "")
	} else if err = errors.Join(h.checkVoters(ctx), s.allConversations(ctx, live), h.watcher.checkCards(ctx)); err == nil {
		h.w.log.Info("caught up", "since", time.UnixMicro(since))
		return h.store.Update(ctx, []store.Lock{began.Lock()}, func(tx *store.Tx) error {
			o, _ := catchUpStates.Get(tx, began.Key())
			o.Covered = began.Gaps
			catchUpStates.Put(tx, o)
			job.Finish(tx)
			return nil
		})
	}
	if err != nil && job.Failures()+1 >= catchUpAttempts {
		h.w.log.Error("cannot catch up; messages sent while the bot was away may go unanswered", "error", err)
		return nil
	}
	return err
}

// checkVoters reads every voter, however many there are: a closed account's vote must not count anywhere. It
// comes before history is read, where a typed approval may complete a quorum.
func (h *historyReader) checkVoters(ctx context.Context) error {
	voters := map[identity.Account]bool{}
	err := openCards.Pages(ctx, h.store, "", func(page []openCard) error {
		return h.store.View(ctx, func(tx *store.Tx) error {
			for _, open := range page {
				r, _ := approvals.Get(tx, open.Request)
				for _, vote := range r.Votes {
					voters[vote.Account] = true
				}
			}
			return nil
		})
	})
	for account := range voters {
		err = errors.Join(err, h.people.readProfile(ctx, account))
	}
	return err
}

// A historyScan is one reading of history. What it has seen before, sessions ignore.
type historyScan struct {
	w        *Workspace
	messages *messageReader
	oldest   string
}

var listingScopes = map[string]string{"public_channel": "channels:read", "private_channel": "groups:read", "im": "im:read", "mpim": "mpim:read"}

// allConversations goes on past a failure, so that one conversation cannot hide the rest.
func (s historyScan) allConversations(ctx context.Context, live []location) (failures error) {
	listed := map[string]bool{}
	for _, kind := range []string{"public_channel", "private_channel", "im", "mpim"} {
		if s.w.lacksScope(listingScopes[kind]) {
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

func (s historyScan) channel(ctx context.Context, channel, kind string, live []location) error {
	var roots []message
	for m, err := range s.w.messages(ctx, location{Channel: channel}, "") {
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
			err = s.thread(ctx, m.thread(), kind)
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

func (s historyScan) thread(ctx context.Context, at location, kind string) error {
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

func (s historyScan) take(ctx context.Context, m message, kind string) error {
	m.ChannelType = kind
	if m.TS < s.oldest {
		return nil
	}
	if s.messages.fromService(m) {
		return s.messages.receiveAlert(ctx, m, true)
	}
	if typed, skip := s.messages.read(m); skip == nil {
		return s.messages.receive(ctx, m.thread(), typed, m.files(), true)
	}
	return nil
}

func (s historyScan) unlessPermanent(channel string, err error) error {
	if permanent(err) {
		s.w.log.Warn("cannot read a conversation to catch up", "channel", channel, "error", err)
		return nil
	}
	return err
}
