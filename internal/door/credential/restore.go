package credential

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

// Restore revokes every token in a restored backup, as any may have been revoked since.
// It returns how many still worked.
func Restore(ctx context.Context, s *store.Store) (revoked int, err error) {
	var all []Token
	if err := s.View(ctx, func(tx *store.Tx) error { all = List(tx); return nil }); err != nil {
		return 0, err
	}
	for _, t := range all {
		if t.Status != Active {
			continue
		}
		if _, err := Revoke(ctx, s, t.ID); err != nil {
			return 0, err
		}
		revoked++
	}
	return revoked, nil
}
