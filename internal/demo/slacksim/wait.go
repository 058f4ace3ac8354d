package slacksim

import (
	"context"
	"fmt"
	"strings"
)

// Thread returns the root and then the replies, oldest first.
func (s *Sim) Thread(channel, ts string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.rooms[channel]
	if !ok || r.messages[ts] == nil {
		return nil
	}
	return snapshots(append([]*record{r.messages[ts]}, r.thread(ts).replies...))
}

// History returns a channel's top-level messages, oldest first.
func (s *Sim) History(channel string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := s.rooms[channel]; ok {
		return snapshots(r.top)
	}
	return nil
}

// Ephemerals returns the ephemeral messages that a user was shown, oldest first.
func (s *Sim) Ephemerals(user string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return snapshots(s.ephemeralFeed(user).log)
}

// Wait returns the first message of a thread, its root included, that matches
// now or comes to match. If it gives up, the error shows the thread.
func (s *Sim) Wait(ctx context.Context, channel, threadTS string, match func(Message) bool) (Message, error) {
	return s.waitInRoom(ctx, channel, match, func(r *room) *feed { return &r.thread(threadTS).feed })
}

// WaitChannel is [Sim.Wait] over a whole channel, its threads included.
func (s *Sim) WaitChannel(ctx context.Context, channel string, match func(Message) bool) (Message, error) {
	return s.waitInRoom(ctx, channel, match, func(r *room) *feed { return &r.feed })
}

// WaitEphemeral is [Sim.Wait] over the ephemeral messages shown to a user.
func (s *Sim) WaitEphemeral(ctx context.Context, user string, match func(Message) bool) (Message, error) {
	s.mu.Lock()
	f := s.ephemeralFeed(user)
	s.mu.Unlock()
	return s.follow(ctx, f, match)
}

// Watch waits until the workspace's revision is other than the one given, and
// returns it. Revision zero returns at once.
func (s *Sim) Watch(ctx context.Context, revision uint64) (uint64, error) {
	for {
		s.mu.Lock()
		now, next := s.revision, s.changed.next()
		s.mu.Unlock()
		if now != revision {
			return now, nil
		}
		if err := s.tasks.await(ctx, next); err != nil {
			return revision, err
		}
	}
}

func (s *Sim) waitInRoom(ctx context.Context, channel string, match func(Message) bool, pick func(*room) *feed) (Message, error) {
	s.mu.Lock()
	r, err := s.room(channel)
	if err != nil {
		s.mu.Unlock()
		return Message{}, err
	}
	f := pick(r)
	s.mu.Unlock()
	return s.follow(ctx, f, match)
}

func (s *Sim) follow(ctx context.Context, f *feed, match func(Message) bool) (Message, error) {
	for seen := 0; ; {
		s.mu.Lock()
		changed, next := f.log[seen:], f.wake.next()
		s.mu.Unlock()
		seen += len(changed)
		for _, m := range s.distinct(changed) {
			if match(m) {
				return m, nil
			}
		}
		if err := s.tasks.await(ctx, next); err != nil {
			return Message{}, fmt.Errorf("slacksim: no matching message: %w%s", err, s.describe(f))
		}
	}
}

// distinct snapshots each message in a stretch of a feed once.
func (s *Sim) distinct(log []*record) []Message {
	seen := make(map[*record]bool, len(log))
	records := make([]*record, 0, len(log))
	for _, rec := range log {
		if !seen[rec] {
			seen[rec], records = true, append(records, rec)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return snapshots(records)
}

// describe shows what was there instead, and any rejection that may explain it.
func (s *Sim) describe(f *feed) string {
	const most = 50
	s.mu.Lock()
	log := f.log
	s.mu.Unlock()
	var report strings.Builder
	messages, rejected := s.distinct(log), s.Rejected()
	for _, m := range messages[max(0, len(messages)-most):] {
		fmt.Fprintf(&report, "\n\t%v", m)
	}
	for _, r := range rejected[max(0, len(rejected)-most):] {
		fmt.Fprintf(&report, "\n\trejected %s: %s: %s", r.Method, r.Error, r.Detail)
	}
	return report.String()
}
