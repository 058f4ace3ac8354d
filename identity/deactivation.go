package identity

import (
	"context"

	"github.com/countersign-dev/countersign/store"
)

var deactivations = store.Table[deactivation]("identity.deactivated")

type deactivation struct {
	Account Account `json:"account"`
}

func (d deactivation) Key() string      { return string(d.Account) }
func (d deactivation) Lock() store.Lock { return store.Lock("account/" + d.Account) }

// Deactivated reports whether account was closed when last heard of.
func Deactivated(tx *store.Tx, account Account) bool {
	_, found := deactivations.Get(tx, string(account))
	return found
}

// SetDeactivated records what the chat system says of account. If that is no
// news, nothing is committed.
func SetDeactivated(ctx context.Context, s *store.Store, account Account, deactivated bool) error {
	record := deactivation{account}
	return s.Update(ctx, []store.Lock{record.Lock()}, func(tx *store.Tx) error {
		switch was := Deactivated(tx, account); {
		case deactivated && !was:
			deactivations.Put(tx, record)
		case was && !deactivated:
			deactivations.Delete(tx, record)
		}
		return nil
	})
}
