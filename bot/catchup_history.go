package bot

import (
	"context"
	"slices"
)

// A historyScan is one reading of a conversation's history. What it has seen before, sessions ignore.
type historyScan struct {
	w        *Workspace
	messages *messageReader
	kind     string // of the conversation, if it is known
	oldest   string
}

// channel reads a conversation's top level, then the threads that may have news. It goes on
// past a thread that fails, and returns those.
//
// The top level is read from before oldest too, since only a root shows that it has new replies.
func (s historyScan) channel(ctx context.Context, channel string, live []string) (failed []location, _ error) {
	var roots []message
	for m, err := range s.w.messages(ctx, location{Channel: channel}, "", ordinary) {
		if err != nil {
			return nil, s.unlessPermanent(channel, err)
		}
		if roots = append(roots, m); len(roots) >= rootsPerChannel && m.TS < s.oldest {
			break // before another page is asked for
		}
	}
	for _, m := range slices.Backward(roots) {
		var err error
		switch {
		case m.reply(): // also sent to the channel; it comes in its thread's order
		case m.LatestReply >= s.oldest:
			err = s.thread(ctx, m.thread())
		default:
			err = s.take(ctx, m)
		}
		if err != nil {
			failed = append(failed, m.thread())
		}
	}
	for _, root := range live {
		at := location{channel, root}
		if !slices.ContainsFunc(roots, func(m message) bool { return m.TS == root }) && s.thread(ctx, at) != nil {
			failed = append(failed, at)
		}
	}
	return failed, nil
}

// thread leaves some of the allowance to the agent, which cannot wait long for a thread's earlier messages.
func (s historyScan) thread(ctx context.Context, at location) error {
	for m, err := range s.w.messages(ctx, at, s.oldest, forThread) {
		if err != nil {
			return s.unlessPermanent(at.Channel, err)
		}
		if err := s.take(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (s historyScan) take(ctx context.Context, m message) error {
	m.ChannelType = s.kind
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
