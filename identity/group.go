package identity

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// groupLapse is how long a group's membership counts without being read again.
const groupLapse = time.Hour

var groups = store.Table[group]("identity.groups")

type group struct {
	ID      string    `json:"id"`
	Members []Account `json:"members"`
	Read    time.Time `json:"read"`
}

func (g group) Key() string      { return g.ID }
func (g group) Lock() store.Lock { return store.Lock("group/" + g.ID) }

func members(tx *store.Tx, id string) []Account {
	if g, _ := groups.Get(tx, id); tx.Now().Sub(g.Read) < groupLapse {
		return g.Members
	}
	return nil
}

// InAny reports whether one of p's accounts is in one of these groups.
func (p Person) InAny(tx *store.Tx, groups []string) bool {
	return slices.ContainsFunc(groups, func(id string) bool { return p.Is(Person{Accounts: members(tx, id)}) })
}

// Groups lists the groups that fill roles.
func (d *Directory) Groups() []string {
	var ids []string
	for _, role := range d.roles {
		ids = append(ids, role.Groups...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// SetGroup records a group's members as just read from the chat system.
func SetGroup(ctx context.Context, s *store.Store, id string, accounts []Account) error {
	return changeGroup(ctx, s, id, func(tx *store.Tx, g *group) {
		g.Members, g.Read = slices.Sorted(slices.Values(accounts)), tx.Now()
	})
}

// LeaveGroup takes accounts out of a group at once, without waiting to read it.
func LeaveGroup(ctx context.Context, s *store.Store, id string, accounts []Account) error {
	return changeGroup(ctx, s, id, func(_ *store.Tx, g *group) {
		g.Members = slices.DeleteFunc(g.Members, func(a Account) bool { return slices.Contains(accounts, a) })
	})
}

func changeGroup(ctx context.Context, s *store.Store, id string, change func(*store.Tx, *group)) error {
	return s.Update(ctx, []store.Lock{group{ID: id}.Lock()}, func(tx *store.Tx) error {
		g, _ := groups.Get(tx, id)
		g.ID = id
		before := slices.Clone(g.Members)
		change(tx, &g)
		groups.Put(tx, g)
		if !slices.Equal(before, g.Members) {
			audit(tx, auditEntry{Event: "group_changed", Group: id, Members: g.Members})
		}
		return nil
	})
}
