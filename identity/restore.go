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
			if err := SetGroup(ctx, s, g.ID, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
