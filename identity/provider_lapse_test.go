package identity_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const signInPage = "https://countersign.example.com/console/sign-in"

// lapsingOffice has groups that last four hours. Kim holds finance by name too.
func lapsingOffice(t *testing.T) *office {
	o := newOffice(t)
	dir, err := identity.NewDirectory([]identity.Listing{
		{Name: "ada", Email: "ada@example.com", Accounts: []identity.Account{"UADA", "UADA2"}},
		{Name: "kim", Email: "kim@example.com", Accounts: []identity.Account{"UKIM"}},
		{Name: "lee", Email: "lee@example.com", Accounts: []identity.Account{"ULEE"}},
	}, map[string]identity.Role{
		"finance": {People: []string{"kim"}, ProviderGroups: []string{"money"}},
		"legal":   {ProviderGroups: []string{"law"}},
	})
	require.NoError(t, err)
	o.dir = dir.WithProvider(identity.Provider{Issuer: issuer, GroupsLast: 4 * time.Hour, SignInPage: signInPage})
	return o
}

func (o *office) runJobs() {
	identity.HandleJobs(o.store)
	ctx, stop := context.WithCancel(o.t.Context())
	stopped := make(chan struct{})
	go func() { o.store.Run(ctx, 0); close(stopped) }()
	o.t.Cleanup(func() { stop(); <-stopped })
}

// advance moves the clock, and waits for the timers that this makes due.
func (o *office) advance(d time.Duration) {
	o.clock.Advance(d)
	require.Eventually(o.t, func() bool {
		return read(o, func(tx *store.Tx) bool { return tx.Overdue("identity.lapse_warning")+tx.Overdue("identity.lapse") == 0 })
	}, time.Minute, time.Millisecond)
}

func TestOnlySomeoneWhoWouldLoseARoleIsWarnedAndOnlyOnce(t *testing.T) {
	o := lapsingOffice(t)
	warned := make(chan identity.Account, 100)
	identity.HandleLapseWarnings(o.store, func() *identity.Directory { return o.dir }, func(_ *store.Tx, to identity.Account, text string) {
		assert.Regexp(t, "^You will lose the role finance on .* "+signInPage+"$", text)
		warned <- to
	})
	o.runJobs()

	o.signIn("a", "ada@example.com", "money")
	o.signIn("a", "ada@example.com", "money")
	o.signIn("k", "kim@example.com", "money")    // keeps the role by name
	o.signIn("e", "nobody@example.com", "money") // is not in the directory
	o.signIn("l", "lee@example.com", "money")
	require.NoError(t, o.dir.Learn(t.Context(), o.store, identity.Profile{Account: "UADA", Deactivated: true}))
	o.advance(2 * time.Hour)
	o.signIn("l", "lee@example.com", "money")
	assert.Empty(t, warned)

	o.advance(time.Hour)
	require.Len(t, warned, 1)
	assert.EqualValues(t, "UADA2", <-warned)

	o.signIn("a", "ada@example.com", "money")
	o.advance(2 * time.Hour)
	require.Len(t, warned, 1)
	assert.EqualValues(t, "ULEE", <-warned)
	o.advance(time.Hour)
	require.Len(t, warned, 1, "a new sign-in gets a new warning")
	assert.EqualValues(t, "UADA2", <-warned)
}

func TestAdviceToSignInIsOnlyForARoleThatHasLapsed(t *testing.T) {
	o := lapsingOffice(t)
	identity.HandleLapseWarnings(o.store, func() *identity.Directory { return o.dir }, func(*store.Tx, identity.Account, string) {})
	advice := func(account identity.Account, role string) string {
		return read(o, func(tx *store.Tx) string {
			return o.dir.AddLapseAdvice(tx, "No.", o.dir.Identify(tx, account), []string{role})
		})
	}
	const told = "No. You had the role finance, but the groups from your company sign-in have lapsed. Sign in again to renew them. " + signInPage
	login := o.signIn("a", "ada@example.com", "money")
	o.signIn("k", "kim@example.com", "money")
	assert.Equal(t, "No.", advice("UADA", "finance"))

	o.clock.Advance(4 * time.Hour)
	assert.Equal(t, told, advice("UADA", "finance"), "before the timer has run")
	o.runJobs()
	o.advance(0)
	assert.Equal(t, told, advice("UADA", "finance"))
	assert.Equal(t, told, advice(login, "finance"))
	assert.False(t, o.holds("UADA", finance))
	assert.Equal(t, "No.", advice("UADA", "legal"))
	assert.Equal(t, "No.", advice("UKIM", "finance"))
	assert.Equal(t, "No.", advice("ULEE", "finance"))

	o.signIn("a", "ada@example.com")
	o.advance(4 * time.Hour)
	assert.Equal(t, "No.", advice("UADA", "finance"), "the provider took the group away")
}
