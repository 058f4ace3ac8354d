package bot

import (
	"cmp"
	"context"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// A location is a thread in Slack, or with no root a channel's top level.
type location struct {
	Channel string `json:"channel"`
	Root    string `json:"root,omitempty"`
}

// Slack can give a channel a new ID. Addresses keep the first one that we knew, and
// are translated on the way in and out.
var renames = store.Table[rename]("bot.channels")

const renamesLock store.Lock = "bot/channels"

type rename struct {
	ID     string `json:"id"`
	First  string `json:"first,omitempty"`  // on a later ID
	Newest string `json:"newest,omitempty"` // on the first ID
}

func (r rename) Key() string      { return r.ID }
func (r rename) Lock() store.Lock { return renamesLock }

func firstID(tx *store.Tx, channel string) string {
	r, _ := renames.Get(tx, channel)
	return cmp.Or(r.First, channel)
}

func newestID(tx *store.Tx, channel string) string {
	r, _ := renames.Get(tx, channel)
	if r.First != "" {
		r, _ = renames.Get(tx, r.First)
	}
	return cmp.Or(r.Newest, channel)
}

func renameChannel(ctx context.Context, s *store.Store, from, to string) error {
	return s.Update(ctx, []store.Lock{renamesLock}, func(tx *store.Tx) error {
		if _, seen := renames.Get(tx, to); !seen {
			first := firstID(tx, from)
			renames.Put(tx, rename{ID: first, Newest: to})
			renames.Put(tx, rename{ID: to, First: first})
		}
		return nil
	})
}

// address is what sessions know a thread by.
func (w *Workspace) address(tx *store.Tx, at location) string {
	usual, early := w.team+"/"+firstID(tx, at.Channel)+"/"+at.Root, w.team+"/"+at.Channel+"/"+at.Root
	if usual == early {
		return usual
	}
	// A thread may have begun under the new ID before we heard that it was new.
	if _, known := session.ThreadAt(tx, usual); !known {
		if _, known := session.ThreadAt(tx, early); known {
			return early
		}
	}
	return usual
}

// locate says where an address is now.
func locate(tx *store.Tx, address string) location {
	at := parseAddress(address)
	return location{newestID(tx, at.Channel), at.Root}
}

// parseAddress says where an address was at first.
func parseAddress(address string) location {
	_, rest, _ := strings.Cut(address, "/")
	channel, root, _ := strings.Cut(rest, "/")
	return location{channel, root}
}

// link leads to the message ts at a location, in the form of Slack's permalinks. There is
// none if Slack did not give the workspace's address.
func (w *Workspace) link(label string, at location, ts string) []approvals.Link {
	if !strings.HasPrefix(w.site, "https://") {
		return nil
	}
	address := strings.TrimSuffix(w.site, "/") + "/archives/" + at.Channel + "/p" + strings.ReplaceAll(ts, ".", "")
	if at.Root != "" {
		address += "?thread_ts=" + at.Root + "&cid=" + at.Channel
	}
	return []approvals.Link{{Label: label, URL: address}}
}

func locationOf(tx *store.Tx, thread string) location {
	if address := session.PlaceOf(tx, thread).Address; address != "" {
		return locate(tx, address)
	}
	return location{Channel: newestID(tx, session.ChannelOf(tx, thread))} // an outside agent's, not open yet
}
