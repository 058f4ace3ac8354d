package identity_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/store"
)

var (
	ada = identity.Listing{Name: "ada", Accounts: []identity.Account{"UADA", "UADA2"}, Email: "ada@example.com"}
	kim = identity.Listing{Name: "kim", Email: "Kim@example.com"}

	staff, finance = []string{"staff"}, []string{"finance"}
)

// An office is a directory on a real store.
type office struct {
	t     *testing.T
	path  string
	clock clocktest.Clock
	store *store.Store
	dir   *identity.Directory
}

func newOffice(t *testing.T) *office {
	o := &office{t: t, path: filepath.Join(t.TempDir(), "store.db")}
	o.open()
	t.Cleanup(func() { assert.NoError(t, o.store.Close()) })
	o.list(ada, kim)
	return o
}

func (o *office) open() {
	var err error
	o.store, err = store.Open(o.t.Context(), store.Options{Path: o.path, Clock: &o.clock})
	require.NoError(o.t, err)
}

// list makes people the directory. All of them are staff, and a group fills finance.
func (o *office) list(people ...identity.Listing) {
	var everyone identity.Role
	for _, p := range people {
		everyone.People = append(everyone.People, p.Name)
	}
	var err error
	o.dir, err = identity.NewDirectory(people, map[string]identity.Role{"staff": everyone, "finance": {Groups: []string{"SFIN"}}})
	require.NoError(o.t, err)
}

func (o *office) learn(p identity.Profile) {
	assert.NoError(o.t, o.dir.Learn(o.t.Context(), o.store, p))
}

func member(account identity.Account, email string) identity.Profile {
	return identity.Profile{Account: account, Email: email, Member: true}
}

func read[T any](o *office, fn func(*store.Tx) T) (value T) {
	require.NoError(o.t, o.store.View(o.t.Context(), func(tx *store.Tx) error { value = fn(tx); return nil }))
	return value
}

func (o *office) who(account identity.Account) identity.Person {
	return read(o, func(tx *store.Tx) identity.Person { return o.dir.Identify(tx, account).Person })
}

func (o *office) holds(account identity.Account, roles []string) bool {
	return read(o, func(tx *store.Tx) bool { return o.dir.Holds(tx, o.dir.Identify(tx, account), roles) })
}

func (o *office) holders(roles []string) string {
	return fmt.Sprint(read(o, func(tx *store.Tx) []identity.Person { return o.dir.Holders(tx, roles) }))
}

func (o *office) events() (events []string) {
	require.NoError(o.t, o.store.ReadLog(o.t.Context(), func(e store.LogEntry) error {
		var record struct{ Event string }
		err := json.Unmarshal(e.Data, &record)
		events = append(events, record.Event)
		return err
	}))
	return events
}

func TestAnAmbiguousDirectoryIsRefused(t *testing.T) {
	for want, other := range map[string]identity.Listing{
		"given twice":     {Name: "ada"},
		"is empty":        {Email: "x@example.com"},
		"belongs to both": {Name: "eve", Accounts: []identity.Account{"UADA2"}},
		"address of both": {Name: "eve", Email: " KIM@example.com"},
	} {
		_, err := identity.NewDirectory([]identity.Listing{ada, kim, other}, nil)
		assert.ErrorContains(t, err, want)
	}
	_, err := identity.NewDirectory(nil, map[string]identity.Role{"staff": {People: []string{"eve"}}})
	assert.ErrorContains(t, err, "not a person in the directory")
}

func TestAPersonIsOneAcrossAccountsAndRenames(t *testing.T) {
	o := newOffice(t)
	before := o.who("UADA")
	assert.True(t, before.Is(o.who("UADA2")))
	assert.False(t, o.who("UX").Is(o.who("UY")), "two nobodies are not one person")
	assert.False(t, o.holds("UX", staff))

	o.list(identity.Listing{Name: "lovelace", Accounts: []identity.Account{"UADA2"}})
	assert.True(t, before.Is(o.who("UADA2")))
}

func TestWhatPinsNothing(t *testing.T) {
	for name, p := range map[string]identity.Profile{
		"no full member":         {Account: "UX", Email: "kim@example.com"},
		"deactivated":            {Account: "UX", Email: "kim@example.com", Member: true, Deactivated: true},
		"the Kelvin sign":        member("UX", "\u212aim@example.com"),
		"no address":             member("UX", ""),
		"a listed person's":      member("UX", "ada@example.com"),
		"someone else's account": member("UADA", "kim@example.com"),
	} {
		o := newOffice(t)
		o.learn(p)
		assert.Empty(t, o.who("UX").Name, name)
		assert.Equal(t, []string{"kim@example.com"}, read(o, o.dir.Unpinned), name)
		assert.Empty(t, o.events(), name)
	}
}

func TestAPinOutlivesRestartsAndAddressesButNotTheOperator(t *testing.T) {
	o := newOffice(t)
	o.learn(member("UKIM", " KIM@EXAMPLE.COM"))
	require.NoError(t, o.store.Close())
	o.open()
	o.learn(member("UKIM", "other@example.com"))
	o.learn(member("UEVE", "kim@example.com"))
	assert.Equal(t, "kim", o.who("UKIM").Name)
	assert.Empty(t, o.who("UEVE").Name)
	assert.Empty(t, read(o, o.dir.Unpinned))
	assert.Equal(t, []string{"account_pinned"}, o.events())

	o.list(identity.Listing{Name: "kim", Email: kim.Email, Accounts: []identity.Account{"UEVE"}})
	assert.False(t, o.holds("UKIM", staff))
	assert.True(t, o.holds("UEVE", staff))
}

func TestOneOfManyRacingAccountsIsPinned(t *testing.T) {
	o := newOffice(t)
	var racing sync.WaitGroup
	for i := range 20 {
		racing.Go(func() { o.learn(member(identity.Account(fmt.Sprint("U", i)), kim.Email)) })
	}
	racing.Wait()
	assert.Equal(t, []string{"account_pinned"}, o.events())
}

func TestAPinnedAccountCountsOnlyWhileAFullMember(t *testing.T) {
	o := newOffice(t)
	o.learn(member("UKIM", kim.Email))
	asMember := o.who("UKIM")
	o.learn(identity.Profile{Account: "UKIM", Email: kim.Email})
	o.learn(member("UEVE", kim.Email))
	assert.False(t, o.holds("UKIM", staff))
	assert.False(t, o.holds("UEVE", staff), "the pin is not given up")
	assert.True(t, asMember.Is(o.who("UKIM")), "their requests stay their own")
	assert.Equal(t, "[{ada [UADA UADA2]}]", o.holders(staff))

	o.learn(member("UKIM", kim.Email))
	assert.True(t, o.holds("UKIM", staff))
	assert.Equal(t, []string{"account_pinned", "account_demoted", "account_promoted"}, o.events())
}

func TestADeactivatedAccountHoldsNothingUnderEitherID(t *testing.T) {
	o := newOffice(t)
	o.learn(identity.Profile{Account: "ULOCAL", Alias: "UADA"})
	assert.True(t, o.holds("ULOCAL", staff))

	o.learn(identity.Profile{Account: "ULOCAL", Alias: "UADA", Deactivated: true})
	assert.False(t, o.holds("ULOCAL", staff))
	assert.False(t, o.holds("UADA", staff))
	assert.Equal(t, "[{ada [UADA2]} {kim []}]", o.holders(staff))

	o.learn(identity.Profile{Account: "ULOCAL", Alias: "UADA"})
	assert.True(t, o.holds("UADA", staff))
	assert.Equal(t, []string{"account_deactivated", "account_reactivated"}, o.events())
}

func TestAGroupFillsARoleWithListedPeopleWhileFresh(t *testing.T) {
	o := newOffice(t)
	o.learn(member("UKIM", kim.Email))
	set := func() {
		require.NoError(t, identity.SetGroup(t.Context(), o.store, "SFIN", []identity.Account{"UX", "UKIM", "UADA2"}))
	}
	set()
	set()
	assert.Equal(t, []string{"account_pinned", "group_changed"}, o.events())
	assert.True(t, o.holds("UADA", finance), "by their other account")
	assert.False(t, o.holds("UX", finance))
	assert.Equal(t, "[{ada [UADA UADA2]} {kim [UKIM]}]", o.holders(finance))

	o.clock.Advance(40 * time.Minute)
	require.NoError(t, identity.LeaveGroup(t.Context(), o.store, "SFIN", []identity.Account{"UKIM"}))
	assert.Equal(t, "[{ada [UADA UADA2]}]", o.holders(finance))

	o.clock.Advance(21 * time.Minute)
	assert.False(t, o.holds("UADA", finance), "a removal does not renew the rest")
	set()
	assert.True(t, o.holds("UADA", finance))
}

func TestASlowReadingOfAGroupUndoesNothingNewer(t *testing.T) {
	o := newOffice(t)
	unread := func() bool {
		return read(o, func(tx *store.Tx) bool { return o.dir.Unread(tx, o.dir.GroupsOf(finance)) })
	}
	set := func(asked time.Time, members ...identity.Account) {
		require.NoError(t, identity.SetGroups(t.Context(), o.store, map[string][]identity.Account{"SFIN": members}, asked))
	}
	assert.True(t, unread())
	early := o.clock.Now()
	o.clock.Advance(time.Second)
	set(o.clock.Now(), "UADA")
	set(early)
	assert.True(t, o.holds("UADA", finance))

	asked := o.clock.Now()
	o.clock.Advance(time.Second)
	require.NoError(t, identity.LeaveGroup(t.Context(), o.store, "SFIN", []identity.Account{"UADA"}))
	set(asked, "UADA")
	assert.False(t, o.holds("UADA", finance))
	assert.False(t, unread(), "it is empty")

	require.NoError(t, identity.Restore(t.Context(), o.store))
	assert.True(t, unread())
}
