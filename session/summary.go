package session

import (
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// A Summary is a session as an operator sees it.
type Summary struct {
	ID, Thread, Predecessor string
	Address                 string
	Owner                   string
	Invited, Requesters     []string // of its thread, as they are now
	// Outsider and Conversation are set if its agent lives elsewhere.
	Outsider, Conversation string
	Started, Ended         time.Time
}

func (r record) summary(tx *store.Tx) Summary {
	t, _ := threads.Get(tx, r.Thread)
	s := Summary{
		ID: r.ID, Thread: r.Thread, Predecessor: r.Predecessor, Address: t.Address, Owner: r.Owner,
		Invited: t.Invited, Requesters: t.besides(nil), Started: r.Started, Ended: r.Ended,
	}
	if t.Outside != nil {
		s.Outsider, s.Conversation = t.Outside.Name, t.Outside.Conversation
	}
	return s
}

// Summaries returns up to limit sessions older than the ID before, if that is set, newest
// first. It leaves out those that only recorded a refusal or a control.
func Summaries(tx *store.Tx, before string, limit int, onlyLive bool) (list []Summary) {
	const batch = 256
	for span := (store.Range{Before: before, Reverse: true, Limit: batch}); ; {
		records := sessions.Scan(tx, span)
		for _, r := range records {
			if span.Before = r.ID; len(list) < limit && r.Owner != "" && (!onlyLive || r.Ended.IsZero()) {
				list = append(list, r.summary(tx))
			}
		}
		if len(records) < batch || len(list) >= limit {
			return list
		}
	}
}

// Transcript returns the session with this whole ID and its newest entries, oldest first.
func Transcript(tx *store.Tx, id string) (s Summary, history []Entry, found bool) {
	r, found := sessions.Get(tx, strings.ToUpper(id))
	if !found {
		return Summary{}, nil, false
	}
	for span := (store.Range{Prefix: r.Thread + "/", Reverse: true, Limit: historyWindow}); ; {
		stored := entries.Scan(tx, span)
		for _, e := range stored {
			if span.Before = e.Key(); e.Session == r.ID && len(history) < historyWindow {
				history = append(history, e.view())
			}
		}
		if len(stored) < historyWindow || len(history) == historyWindow {
			slices.Reverse(history)
			return r.summary(tx), history, true
		}
	}
}
