package identity

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

// A Snapshot is all that a [Directory] reads from a store. It travels as JSON, so that another
// process can try other people and roles on it. Its form may change with any release.
type Snapshot struct {
	Tables snapshotTables `json:"tables"`
}

type snapshotTables struct {
	Aliases     []alias      `json:"aliases"`
	Groups      []group      `json:"groups"`
	Links       []link       `json:"links"`
	Logins      []login      `json:"logins"`
	Addresses   []address    `json:"addresses"`
	Reports     []report     `json:"reports"`
	Pins        []pin        `json:"pins"`
	Memberships []membership `json:"memberships"`
}

// Read fills s from a store.
func (s *Snapshot) Read(tx *store.Tx) {
	var all store.Range
	s.Tables = snapshotTables{
		aliases.Scan(tx, all), groups.Scan(tx, all), links.Scan(tx, all), logins.Scan(tx, all),
		addresses.Scan(tx, all), reports.Scan(tx, all), pins.Scan(tx, all), memberships.Scan(tx, all),
	}
}

// Write puts s into an empty store.
func (s *Snapshot) Write(ctx context.Context, to *store.Store) error {
	t, locks := s.Tables, []store.Lock{Lock}
	for _, g := range t.Groups {
		locks = append(locks, g.Lock())
	}
	return to.Update(ctx, locks, func(tx *store.Tx) error {
		putAll(tx, aliases, t.Aliases)
		putAll(tx, groups, t.Groups)
		putAll(tx, links, t.Links)
		putAll(tx, logins, t.Logins)
		putAll(tx, addresses, t.Addresses)
		putAll(tx, reports, t.Reports)
		putAll(tx, pins, t.Pins)
		putAll(tx, memberships, t.Memberships)
		return nil
	})
}

func putAll[T store.Record](tx *store.Tx, table store.Table[T], records []T) {
	for _, record := range records {
		table.Put(tx, record)
	}
}
