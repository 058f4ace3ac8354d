package operator

import (
	"context"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/store"
)

// ListLogins returns all who have signed in.
var ListLogins = read("people.list", func(ctx context.Context, h Host, _ None) (all []identity.Login, err error) {
	directory, err := h.Config.Directory()
	if err != nil {
		return nil, err
	}
	err = h.Store.View(ctx, func(tx *store.Tx) error { all = directory.Logins(tx); return nil })
	return all, err
})

// Unlink ends the link of the login that its input names, and returns that login as it was.
var Unlink = changeLogin("people.unlink", func(tx *store.Tx, d *identity.Directory, login identity.Login) error {
	if d.ForceUnlink(tx, login.Account) != "" {
		return errors.New("they have not linked a Slack account")
	}
	credential.RevokeObtained(tx, login.Linked)
	return nil
})

// ResetLogin forgets the login that its input names, and returns it as it was.
var ResetLogin = changeLogin("people.reset", func(tx *store.Tx, d *identity.Directory, login identity.Login) error {
	d.Reset(tx, login.Account)
	// Or a thief's token would work again as soon as the rightful owner signed in.
	credential.RevokeObtained(tx, login.Account, login.Linked)
	return nil
})

func changeLogin(name string, change func(*store.Tx, *identity.Directory, identity.Login) error) Op[string, identity.Login] {
	return write(name, func(ctx context.Context, h Host, who string) (login identity.Login, err error) {
		directory, err := h.Config.Directory()
		if err != nil {
			return login, err
		}
		err = h.Store.Update(ctx, []store.Lock{identity.Lock, credential.Lock}, func(tx *store.Tx) error {
			var found bool
			if login, found = directory.Login(tx, who); !found {
				return fmt.Errorf("nobody has signed in as %.100q; `countersign people list` shows who has", who)
			}
			return change(tx, directory, login)
		})
		return login, err
	})
}
