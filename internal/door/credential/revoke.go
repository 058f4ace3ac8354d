package credential

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// routeHost is whoever can reach the store. That is nobody in particular.
const routeHost = "host"

// Revoke ends any token, for an operator. Revoking twice changes nothing.
func Revoke(ctx context.Context, s *store.Store, id string) (Token, error) {
	return updateLocked(ctx, s, func(tx *store.Tx) (Token, error) {
		return revoke(tx, id, "", routeHost, func(Token) bool { return true })
	})
}

// RevokeOwn ends a token that account's person owns. Anyone else's does not exist for them.
func RevokeOwn(ctx context.Context, s *store.Store, dir *identity.Directory, account identity.Account, id, route string) (Token, error) {
	return updateLocked(ctx, s, func(tx *store.Tx) (Token, error) { return RevokeOwnIn(tx, dir, account, id, route) })
}

// RevokeOwnIn is [RevokeOwn] in a transaction that holds [Lock].
func RevokeOwnIn(tx *store.Tx, dir *identity.Directory, account identity.Account, id, route string) (Token, error) {
	return revoke(tx, id, account, route, func(t Token) bool { return t.ownedBy(dir.Identify(tx, account)) })
}

// RevokeObtained ends the personal tokens that any of accounts obtained, for an operator.
// tx must hold [Lock].
func RevokeObtained(tx *store.Tx, accounts ...identity.Account) {
	for _, r := range tokens.Scan(tx, store.Range{}) {
		if r.Token.Kind == Personal && r.view(tx).Status == Active && slices.Contains(accounts, r.Token.Account) {
			r.markRevoked(tx, "", routeHost)
		}
	}
}

func revoke(tx *store.Tx, id string, by identity.Account, route string, may func(Token) bool) (Token, error) {
	if match := secretPattern.FindStringSubmatch(id); match != nil {
		id = match[1] // whoever has found a leaked secret should not have to take it apart
	}
	r, found := tokens.Get(tx, strings.ToUpper(id))
	if !found || !may(r.Token) {
		return Token{}, Refusal("there is no token with that ID")
	}
	if r.Token.Status != Revoked {
		r.markRevoked(tx, by, route)
	}
	return r.Token, nil
}

func (r *storedToken) markRevoked(tx *store.Tx, by identity.Account, route string) {
	r.Token.Status = Revoked
	tokens.Put(tx, *r)
	audit(tx, event.TokenRevoked, r.Token, by, route)
}

// An auditEntry shares its field names with those that approvals writes.
type auditEntry struct {
	Time    time.Time        `json:"time"`
	Event   event.Name       `json:"event"`
	Token   string           `json:"token"`
	Kind    Kind             `json:"kind"`
	Name    string           `json:"name"`
	Person  string           `json:"person"`            // its owner
	Account identity.Account `json:"account,omitempty"` // who did this, unless it was the host
	Route   string           `json:"route"`
	Actions []string         `json:"actions,omitempty"`
	Channel string           `json:"channel,omitempty"`
	Expires time.Time        `json:"expires"`
}

func audit(tx *store.Tx, what event.Name, t Token, by identity.Account, route string) {
	store.Log(tx, auditEntry{tx.Now(), what, t.ID, t.Kind, t.Name, t.Owner.Name, by, route, t.Actions, t.Channel, t.Expires})
}
