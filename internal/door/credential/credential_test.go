package credential_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/store"
)

type desk struct {
	t     *testing.T
	path  string
	clock *clocktest.Clock
	store *store.Store
	dir   *identity.Directory
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	d := &desk{t: t, path: filepath.Join(t.TempDir(), "store.db"), clock: &clocktest.Clock{}}
	var err error
	d.store, err = store.Open(t.Context(), store.Options{Path: d.path, Clock: d.clock})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.store.Close()) })
	d.list("UA", "UB")
	return d
}

func (d *desk) list(ann, bob identity.Account) {
	var err error
	d.dir, err = identity.NewDirectory([]identity.Listing{
		{Name: "ann", Accounts: []identity.Account{ann}}, {Name: "bob", Accounts: []identity.Account{bob}},
		{Name: "pager", Accounts: []identity.Account{"B1"}, Service: true},
	}, nil)
	require.NoError(d.t, err)
}

func (d *desk) personal(account identity.Account) (credential.Issued, error) {
	return credential.IssuePersonal(d.t.Context(), d.store, d.dir, credential.PersonalOrder{Account: account, Route: "test"})
}

func (d *desk) try(secret string) error {
	return d.store.View(d.t.Context(), func(tx *store.Tx) error {
		_, err := credential.Authenticate(tx, d.dir, secret)
		return err
	})
}

func TestOnlyTheWholeSecretWorksAndItIsNotStored(t *testing.T) {
	d := newDesk(t)
	issued, err := d.personal("UA")
	require.NoError(t, err)
	require.NoError(t, d.try(issued.Secret))
	for _, wrong := range []string{"", issued.Token.ID, issued.Secret[:len(issued.Secret)-1], issued.Secret + "A", strings.Replace(issued.Secret, "personal", "agent", 1)} {
		assert.ErrorIs(t, d.try(wrong), credential.ErrUnknown)
	}
	file, err := os.ReadFile(d.path)
	require.NoError(t, err)
	assert.Contains(t, string(file), "token_created")
	assert.NotContains(t, string(file), issued.Secret[len(issued.Secret)-26:])
}

func TestATokenEnds(t *testing.T) {
	d := newDesk(t)
	first, _ := d.personal("UA")
	second, _ := d.personal("UA")
	_, err := credential.RevokeOwn(t.Context(), d.store, d.dir, "UB", first.Token.ID, "test")
	require.ErrorContains(t, err, "no token")
	_, err = credential.RevokeOwn(t.Context(), d.store, d.dir, "UA", first.Token.ID, "test")
	require.NoError(t, err)
	assert.ErrorIs(t, d.try(first.Secret), credential.ErrRevoked)

	d.list("UB", "UA")
	assert.ErrorIs(t, d.try(second.Secret), credential.ErrReassigned)
	d.list("UA", "UB")
	require.NoError(t, d.try(second.Secret))
	d.clock.Advance(credential.PersonalLife)
	assert.ErrorIs(t, d.try(second.Secret), credential.ErrExpired)
}

func TestOnlyPeopleGetPersonalTokensAndOnlySoMany(t *testing.T) {
	d := newDesk(t)
	for _, account := range []identity.Account{"", "UX", "B1"} {
		_, err := d.personal(account)
		assert.ErrorContains(t, err, "only an active person")
	}
	for range 10 {
		_, err := d.personal("UA")
		require.NoError(t, err)
	}
	_, err := d.personal("UA")
	assert.ErrorContains(t, err, "the limit")
}

func TestBadAgentOrders(t *testing.T) {
	d := newDesk(t)
	for want, spoil := range map[string]func(*credential.AgentOrder){
		"at least one action": func(o *credential.AgentOrder) { o.Actions = nil },
		"not a channel's ID":  func(o *credential.AgentOrder) { o.Channel = "#general" },
		"not a person":        func(o *credential.AgentOrder) { o.Owner = "pager" },
		"a token's name":      func(o *credential.AgentOrder) { o.Name = "<!here>" },
		"to 366 days":         func(o *credential.AgentOrder) { o.Life = 400 * 24 * time.Hour },
	} {
		order := credential.AgentOrder{Name: "ci", Owner: "ann", Actions: []string{"deploy"}, Channel: "C123"}
		spoil(&order)
		_, err := credential.IssueAgent(t.Context(), d.store, d.dir, order)
		assert.ErrorContains(t, err, want)
	}
}
