package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/store"
)

// A TokenOrder asks for an agent token. No operation makes a personal one: the caller is nobody.
type TokenOrder struct {
	Name    string   `json:"name"`
	Owner   string   `json:"owner"`
	Actions []string `json:"actions"`
	Channel string   `json:"channel"`
	Seconds int64    `json:"seconds"`
}

// CreateToken returns the only copy of the token's secret.
var CreateToken = write("tokens.create", func(ctx context.Context, h Host, in TokenOrder) (credential.Issued, error) {
	var known []string
	for _, a := range h.Config.Actions {
		known = append(known, a.Name())
	}
	for _, action := range in.Actions {
		if !slices.Contains(known, action) {
			return credential.Issued{}, fmt.Errorf("there is no action %.64q; the configuration has: %s", action, strings.Join(known, ", "))
		}
	}
	dir, err := h.Config.Directory()
	if err != nil {
		return credential.Issued{}, err
	}
	if err := h.Store.View(ctx, func(tx *store.Tx) error { return checkOwner(tx, dir, in.Owner, h.Config.Sessions.Start) }); err != nil {
		return credential.Issued{}, err
	}
	return credential.IssueAgent(ctx, h.Store, dir, credential.AgentOrder{
		Name: in.Name, Owner: in.Owner, Actions: in.Actions, Channel: in.Channel, Life: time.Duration(in.Seconds) * time.Second,
	})
})

// checkOwner refuses a person whose token could propose nothing. Each proposal checks again.
func checkOwner(tx *store.Tx, dir *identity.Directory, owner string, roles []string) error {
	name := dir.Find(tx, owner)
	if name == "" || slices.ContainsFunc(dir.Holders(tx, roles), func(p identity.Person) bool { return p.Name == name }) {
		return nil // IssueAgent speaks of an owner who is nobody
	}
	return fmt.Errorf("the owner, %s, needs an active account and a role in sessions.start, or the token could propose nothing; a role from a group counts once the server has read the group", name)
}

// ListTokens returns tokens of both kinds, newest first.
var ListTokens = read("tokens.list", func(ctx context.Context, h Host, _ None) (list []credential.Token, err error) {
	err = h.Store.View(ctx, func(tx *store.Tx) error { list = credential.List(tx); return nil })
	return list, err
})

// RevokeToken takes a token's ID.
var RevokeToken = write("tokens.revoke", func(ctx context.Context, h Host, id string) (credential.Token, error) {
	return credential.Revoke(ctx, h.Store, id)
})
