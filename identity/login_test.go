package identity_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const issuer = "https://login.example.com"

// provide lists people beside a provider, whose group fills finance.
func (o *office) provide(issuer string, people ...identity.Listing) {
	dir, err := identity.NewDirectory(people, map[string]identity.Role{"finance": {ProviderGroups: []string{"money"}}})
	require.NoError(o.t, err)
	o.dir = dir.WithProvider(identity.Provider{Issuer: issuer, GroupsLast: time.Hour})
}

func (o *office) change(fn func(*store.Tx) identity.Refusal) (refusal identity.Refusal) {
	require.NoError(o.t, o.store.Update(o.t.Context(), []store.Lock{identity.Lock}, func(tx *store.Tx) error { refusal = fn(tx); return nil }))
	return refusal
}

func (o *office) signIn(subject, email string, groups ...string) identity.Account {
	require.Empty(o.t, o.change(func(tx *store.Tx) identity.Refusal {
		return o.dir.SignIn(tx, identity.Claims{Issuer: issuer, Subject: subject, Email: email, Groups: groups})
	}))
	return identity.LoginAccount(issuer, subject)
}

func (o *office) link(login, chat identity.Account) identity.Refusal {
	return o.change(func(tx *store.Tx) identity.Refusal {
		ticket, refusal := o.dir.BeginLink(tx, member(chat, ""))
		var code string
		if refusal == "" {
			code, refusal = o.dir.ClaimLink(tx, ticket, login)
		}
		if refusal == "" {
			_, refusal = o.dir.FinishLink(tx, member(chat, ""), code)
		}
		return refusal
	})
}

func (o *office) kin(p identity.Person, account identity.Account) bool {
	return read(o, func(tx *store.Tx) identity.Person { return o.dir.Kin(tx, p) }).Is(o.who(account))
}

func TestProviderGroupsLapseUnlessRefreshed(t *testing.T) {
	o := newOffice(t)
	o.provide(issuer, ada, kim)
	o.runJobs()

	o.signIn("a", ada.Email, "money", "chess")
	eve := o.signIn("e", "eve@example.com", "money")
	assert.Equal(t, "[{ada [UADA UADA2]}]", o.holders(finance), "eve is nobody yet")
	require.Empty(t, o.link(eve, "UEVE"))
	assert.Equal(t, "[{ada [UADA UADA2]} {eve@example.com [UEVE]}]", o.holders(finance))
	assert.Equal(t, "eve@example.com", read(o, func(tx *store.Tx) string { return o.dir.Find(tx, "Eve@example.com") }))

	o.clock.Advance(40 * time.Minute)
	o.signIn("a", ada.Email, "money")
	o.clock.Advance(21 * time.Minute)
	assert.False(t, o.holds("UEVE", finance))
	assert.True(t, o.holds("UADA2", finance))
	assert.Eventually(t, func() bool { return slices.Contains(o.events(), "provider_groups_lapsed") }, time.Minute, 5*time.Millisecond)

	o.signIn("a", ada.Email)
	assert.Equal(t, "[]", o.holders(finance))
	assert.Len(t, slices.DeleteFunc(o.events(), func(e string) bool { return e != "provider_groups_changed" }), 3)
}

func TestWhatTheOperatorWroteOutranksALink(t *testing.T) {
	o := newOffice(t)
	o.provide(issuer, ada)
	login := o.signIn("e", "eve@example.com", "money")
	require.Empty(t, o.link(login, "UEVE"))
	eve := o.who("UEVE")

	for name, c := range map[string]struct {
		listed      identity.Listing
		chat, login string
	}{
		"by address":               {identity.Listing{Name: "eve", Email: "eve@example.com"}, "eve", "eve"},
		"with another account":     {identity.Listing{Name: "eve", Email: "eve@example.com", Accounts: []identity.Account{"UNEW"}}, "", "eve"},
		"with another address":     {identity.Listing{Name: "bob", Email: "bob@example.com", Accounts: []identity.Account{"UEVE"}}, "bob", ""},
		"someone with no address":  {identity.Listing{Name: "bob", Accounts: []identity.Account{"UBOB"}}, "", ""},
		"someone else of her name": {identity.Listing{Name: "eve@example.com", Email: "bob@example.com"}, "", ""},
	} {
		o.provide(issuer, ada, c.listed)
		assert.Equal(t, c.chat, o.who("UEVE").Name, name)
		assert.Equal(t, c.login, o.who(login).Name, name)
		assert.Equal(t, c.chat != "" && c.chat == c.login, o.holds("UEVE", finance), name)
		assert.True(t, o.kin(eve, login), name)
		assert.False(t, o.kin(eve, "UADA"), name)
	}
	for _, other := range []string{"", "https://other.example.com"} {
		o.provide(other, ada)
		assert.Empty(t, o.who("UEVE").Name+o.who(login).Name)
	}
}

func TestALoginFollowsItsChatAccount(t *testing.T) {
	o := newOffice(t)
	o.provide(issuer, kim)
	login := o.signIn("k", kim.Email, "money")
	assert.True(t, o.holds(login, finance), "listed, with no chat account")
	require.Empty(t, o.link(login, "UKIM"))
	o.learn(identity.Profile{Account: "UKIM"})
	assert.False(t, o.holds(login, finance) || o.holds("UKIM", finance), "a guest")
	o.learn(member("UKIM", ""))

	require.Empty(t, o.change(func(tx *store.Tx) identity.Refusal { return o.dir.Unlink(tx, login) }))
	o.learn(identity.Profile{Account: "UKIM", Deactivated: true})
	assert.False(t, o.holds(login, finance), "unlinking in time is no escape")
	assert.Equal(t, "[]", o.holders(finance))
	assert.NotEmpty(t, o.link(login, "UNEW"))
	require.Empty(t, o.change(func(tx *store.Tx) identity.Refusal { return o.dir.ForceUnlink(tx, login) }))
	assert.Empty(t, o.link(login, "UNEW"))
	assert.True(t, o.holds("UNEW", finance))
}

func TestAResetFreesAnAddressAndForgetsNoKin(t *testing.T) {
	o := newOffice(t)
	o.provide(issuer, ada)
	login := o.signIn("a", ada.Email, "money")
	o.change(func(tx *store.Tx) identity.Refusal { o.dir.Reset(tx, login); return "" })
	assert.False(t, o.holds("UADA", finance))
	assert.Equal(t, "ada", o.who(o.signIn("a2", ada.Email)).Name)

	require.Empty(t, o.link(o.signIn("a", "lovelace@example.com"), "UOTHER"))
	assert.Equal(t, "lovelace@example.com", o.who("UOTHER").Name)
	assert.True(t, o.kin(identity.Person{Name: "ada"}, "UOTHER"))
	assert.False(t, o.who("UADA").Is(o.who("UOTHER")), "kin have none of each other's rights")
}

func TestAliasesOutlastTheProvider(t *testing.T) {
	o := newOffice(t)
	o.provide(issuer, ada)
	login := o.signIn("e", "eve@example.com")
	require.Empty(t, o.link(login, "UEVE"))
	requester := o.who("UEVE")
	require.Empty(t, o.change(func(tx *store.Tx) identity.Refusal { return o.dir.Unlink(tx, login) }))
	require.Empty(t, o.link(login, "UEVE2"))

	o.provide("", ada, identity.Listing{Name: "eve", Accounts: []identity.Account{"UEVE2"}})
	assert.True(t, o.kin(requester, "UEVE2"))
	assert.False(t, o.kin(requester, "UADA"))
}
