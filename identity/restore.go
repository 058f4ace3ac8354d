package identity

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

// Restore empties the groups of a restored backup, which anyone may have left since.
// They fill roles again once they have been read.
func Restore(ctx context.Context, s *store.Store) error {
	return groups.Pages(ctx, s, "", func(page []group) error {
		for _, g := range page {
			if err := changeGroups(ctx, s, []string{g.ID}, func(_ *store.Tx, g *group) { *g = group{ID: g.ID} }); err != nil {
				return err
			}
		}
		return nil
	})
}
