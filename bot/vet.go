package bot

import (
	"context"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// Vet asks Slack about the person behind an account that came by another door, or voted
// a while ago. It fails if they are deciding and Slack does not answer: only a delivery
// from Slack itself shows that an account is still in use.
func (in *Inbox) Vet(ctx context.Context, account identity.Account, deciding bool) error {
	accounts, err := view(ctx, in.store, func(tx *store.Tx) []identity.Account { return in.cfg.Directory().Behind(tx, account) })
	if err != nil {
		return err
	}
	for _, chat := range accounts {
		if err := in.vetAccount(ctx, chat, deciding, deciding); err != nil {
			return err
		}
	}
	return nil
}
