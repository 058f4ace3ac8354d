package identity

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// groupLapse is how long a group's membership counts without being read again.
const groupLapse = time.Hour

var groups = store.Table[group]("identity.groups")

type group struct {
	ID      string    `json:"id"`
	Members []Account `json:"members"`
	Read    time.Time `json:"read"`
	// Left is when someone was last taken out without a reading.
	Left time.Time `json:"left,omitzero"`
}

func (g group) Key() string      { return g.ID }
func (g group) Lock() store.Lock { return store.Lock("group/" + g.ID) }

func (g group) lapsed(tx *store.Tx) bool { return tx.Now().Sub(g.Read) >= groupLapse }

// InAny reports whether one of p's accounts is in one of these groups.
func (p Person) InAny(tx *store.Tx, groups []string) bool { return new(Directory).inAny(tx, p, groups) }

// Groups lists the groups that fill roles.
func (d *Directory) Groups() []string { return d.GroupsOf(slices.Collect(maps.Keys(d.roles))) }

// GroupsOf lists the groups that fill these roles.
func (d *Directory) GroupsOf(roles []string) []string {
	var ids []string
	for _, role := range roles {
		ids = append(ids, d.roles[role].Groups...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// SetGroup records a group's members as just read from the chat system.
func SetGroup(ctx context.Context, s *store.Store, id string, accounts []Account) error {
	return SetGroups(ctx, s, map[string][]Account{id: accounts}, s.Now())
}

// SetGroups records the members of several groups, for which the chat system was asked at
// a time by the store's clock. A slow answer never brings back someone who has left since.
func SetGroups(ctx context.Context, s *store.Store, members map[string][]Account, asked time.Time) error {
	return changeGroups(ctx, s, slices.Sorted(maps.Keys(members)), func(tx *store.Tx, g *group) {
		if g.Read.After(asked) && !g.Read.After(tx.Now()) {
			return // a later reading is stored; one from the future is only a wrong clock's
		}
		read := slices.Sorted(slices.Values(members[g.ID]))
		if g.Left.After(asked) && !g.Left.After(tx.Now()) {
			read = slices.DeleteFunc(read, func(a Account) bool { return !slices.Contains(g.Members, a) })
		}
		g.Members, g.Read = read, asked
	})
}

// LeaveGroup takes accounts out of a group at once, without waiting to read it.
func LeaveGroup(ctx context.Context, s *store.Store, id string, accounts []Account) error {
	return changeGroups(ctx, s, []string{id}, func(tx *store.Tx, g *group) {
		g.Members = slices.DeleteFunc(g.Members, func(a Account) bool { return slices.Contains(accounts, a) })
		g.Left = tx.Now()
	})
}

func changeGroups(ctx context.Context, s *store.Store, ids []string, change func(*store.Tx, *group)) error {
	if len(ids) == 0 {
		return nil
	}
	var locks []store.Lock
	for _, id := range ids {
		locks = append(locks, group{ID: id}.Lock())
	}
	return s.Update(ctx, locks, func(tx *store.Tx) error {
		for _, id := range ids {
			g, _ := groups.Get(tx, id)
			g.ID = id
			before := slices.Clone(g.Members)
			change(tx, &g)
			groups.Put(tx, g)
			if !slices.Equal(before, g.Members) {
				audit(tx, auditEntry{Event: event.GroupChanged, Group: id, Members: g.Members})
			}
		}
		return nil
	})
}
