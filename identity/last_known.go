package identity

import (
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// LastKnown returns the directory with each group as it was last read, however long ago.
// Use it to let someone stop a thing, never to let them start one.
func (d *Directory) LastKnown() *Directory {
	known := *d
	known.lastKnown = true
	return &known
}

// Unread reports whether the members of one of these groups are not known: it was never
// read, or its reading has lapsed. Nobody holds a role through such a group, but that
// does not show it to be empty.
func (d *Directory) Unread(tx *store.Tx, groupIDs []string) bool {
	return slices.ContainsFunc(groupIDs, func(id string) bool {
		g, _ := groups.Get(tx, id)
		return g.Read.IsZero() || !d.lastKnown && g.lapsed(tx)
	})
}

func (d *Directory) members(tx *store.Tx, groupID string) []Account {
	if g, _ := groups.Get(tx, groupID); d.lastKnown || !g.lapsed(tx) {
		return g.Members
	}
	return nil
}

func (d *Directory) inAny(tx *store.Tx, p Person, groupIDs []string) bool {
	return slices.ContainsFunc(groupIDs, func(id string) bool { return p.Is(Person{Accounts: d.members(tx, id)}) })
}
