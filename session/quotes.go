package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/store"
)

// What one message can bring with it, in bytes of text.
const (
	maxEarlier  = 32 << 10
	maxAttached = 64 << 10
)

// A Quote is text that came with a message but was not said to the agent: an
// earlier message of the thread, an attachment or a file. It is data, and makes
// nobody a requester.
type Quote struct {
	// Source says what it is, in the server's words.
	Source string `json:"source"`
	// Message and Account are set for an earlier message.
	Message string           `json:"message,omitempty"`
	Account identity.Account `json:"account,omitempty"`
	// Person is the directory's name for Account, if it has one.
	Person string `json:"person,omitempty"`
	// Title is a file's name, as its sender chose it.
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
	// Media is set, in place of Text, for an image or a PDF that the agent can read.
	Media *Media `json:"media,omitempty"`
	// File is how [Door.Earlier] gives a file that is not text. It is not stored.
	File *File `json:"-"`
}

// unread is what must be fetched from the door. That waits for the first agent to
// ask, so that it never delays an acknowledgement.
type unread struct {
	Earlier   bool   `json:"earlier,omitzero"`
	Files     []File `json:"files,omitempty"`
	MoreFiles int    `json:"more_files,omitzero"`
}

func (u unread) IsZero() bool { return !u.Earlier && len(u.Files) == 0 }

// gather fetches and stores what came with the turn's message.
func (t *Turn) gather(ctx context.Context) error {
	if t.input.Unread.IsZero() {
		return nil
	}
	e, door := t.input, t.service.cfg.Door
	var earlier []Quote
	if e.Unread.Earlier {
		var err error
		if earlier, err = door.Earlier(ctx, t.place, e.Message); err != nil {
			t.service.cfg.Logger.Warn("cannot read earlier messages", "thread", t.place.Thread, "error", err)
			earlier = []Quote{{Source: "the thread's earlier messages, which could not be read"}}
		}
	}
	err := t.service.cfg.Store.View(ctx, func(tx *store.Tx) error {
		th, _ := threads.Get(tx, t.place.Thread)
		// A message with a receipt was refused, or was a control: not for the agent.
		earlier = slices.DeleteFunc(earlier, func(q Quote) bool {
			r, found := receipts.Get(tx, receipt{Thread: th.ID, Message: q.Message}.Key())
			// Not refusedBriefly, which after retention is true of every old message in every thread.
			_, brief := receipts.Get(tx, receipt{Thread: strangers.Thread, Message: briefID(th.Address, q.Message)}.Key())
			return found && !r.Unused || th.forgot(q.Message) || brief
		})
		for i, q := range earlier {
			earlier[i].Person = t.settings.Directory.Identify(tx, q.Account).Person.Name
		}
		return nil
	})
	if err != nil {
		return err
	}
	files := fileReader{Turn: t}
	earlier = fitEarlier(earlier)
	attached := files.attached(ctx) // first, since they share the room with the earlier files
	if files.earlier(ctx, earlier); files.err != nil {
		return files.err
	}
	e.Quotes, e.Unread = append(earlier, attached...), unread{}
	err = t.update(ctx, func(tx *store.Tx, th *thread) {
		th.noteQuotes(tx, e.Quotes)
		entries.Put(tx, e)
		files.finish(tx)
	})
	if err == nil {
		t.input = e
	}
	return err
}

// fitEarlier keeps a thread's first message, which says what it is about, and then
// the newest.
func fitEarlier(quotes []Quote) []Quote {
	if len(quotes) == 0 {
		return nil
	}
	first, rest := fit(quotes[:1], maxEarlier/2), slices.Clone(quotes[1:])
	slices.Reverse(rest)
	rest = fit(rest, maxEarlier-len(first[0].Text))
	slices.Reverse(rest)
	return append(first, rest...)
}

// fit keeps up to room bytes of quotes, and says what it left out.
func fit(quotes []Quote, room int) []Quote {
	var kept []Quote
	for i, q := range quotes {
		if room <= 0 {
			return append(kept, Quote{Source: fmt.Sprintf("%d more, left out for size", len(quotes)-i)})
		}
		size := len(q.Text)
		if size > room {
			q.Text, q.Source = strings.ToValidUTF8(q.Text[:room], ""), q.Source+", cut short for size"
		}
		room -= size
		kept = append(kept, q)
	}
	return kept
}
