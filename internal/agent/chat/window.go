package chat

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign-dev/countersign/session"
)

const (
	// mostRecords stays a long turn short of the 1,000 that a session shows.
	mostRecords = 800
	// usualReply is the room left for a reply whose length the server decides, in tokens.
	usualReply = 8192
)

// A bulk is how much of each limit some history takes.
type bulk struct{ bytes, records int }

func bulkOf(history []session.Entry) (b bulk) {
	for _, e := range history {
		b.bytes += len(Line(e)) + len(e.Memo) + sizeOf(filesOf(e))
		b.records++
		if e.Kind == session.Called {
			b.records++ // its outcome may be stored apart
		}
	}
	return b
}

// used is the size of the history in the request.
func (c *conversation) used() int { return Request{Messages: c.request.Messages}.size() }

// begin reads the history, and works out how much of one the model has room for.
func (c *conversation) begin(ctx context.Context) error {
	window := c.cfg.ContextTokens - cmp.Or(c.cfg.MaxOutputTokens, min(usualReply, c.cfg.ContextTokens/4))
	c.room = max(window*bytesPerToken-c.request.size(), leastRoom)
	loaded, err := c.load(ctx)
	if err == nil && loaded.records > mostRecords {
		_, err = c.shorten(ctx)
	}
	return err
}

// shorten compacts all but the newest turns, and reports whether the request shrank.
// It keeps half of what would fit, so that many turns pass before the next time.
func (c *conversation) shorten(ctx context.Context) (bool, error) {
	history, err := c.history(ctx)
	if err != nil {
		return false, err
	}
	before := c.used()
	if history, err = c.compact(ctx, history, bulk{c.room / 2, mostRecords / 2}); err != nil || history == nil {
		return false, err
	}
	c.request.rebuild(history)
	return c.used() < before, nil
}

// turnsOf splits a history into its summary, which may be empty, and its turns.
func turnsOf(history []session.Entry) (summary session.Entry, turns [][]session.Entry) {
	summary.Kind = session.Summarised
	for _, e := range history {
		switch last := len(turns) - 1; {
		case e.Kind == session.Summarised:
			summary = e
		case last >= 0 && turns[last][0].Turn == e.Turn:
			turns[last] = append(turns[last], e)
		default:
			turns = append(turns, []session.Entry{e})
		}
	}
	return summary, turns
}

// fitting counts the leading turns that fit within a limit. The first always does.
func fitting(turns [][]session.Entry, limit bulk) int {
	for i, turn := range turns {
		b := bulkOf(turn)
		limit.bytes, limit.records = limit.bytes-b.bytes, limit.records-b.records
		if limit.bytes < 0 || limit.records < 0 {
			return max(i, 1)
		}
	}
	return len(turns)
}

// split parts the newest turns that fit within a limit from the older ones.
func split(turns [][]session.Entry, limit bulk) (old, recent [][]session.Entry) {
	newestFirst := slices.Clone(turns)
	slices.Reverse(newestFirst)
	cut := len(turns) - fitting(newestFirst, limit)
	return turns[:cut], turns[cut:]
}
