package identity

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/store"
)

var lapseWarnings = store.Queue[Account]("identity.lapse_warning")

// warnAt is a day before a login's groups lapse, or later if they last under four days.
// The timer is set at the sign-in. So groups can lapse before the warning if GroupsLast has been
// shortened since, or after a restore. A sign-in that the first release recorded has no timer.
func (d *Directory) warnAt(l login) time.Time {
	return d.groupsLapseAt(l).Add(-min(24*time.Hour, d.provider.GroupsLast/4))
}

// HandleLapseWarnings has tell called once for each sign-in whose groups are about to lapse,
// if that would cost the person a role. tell gets their chat account and a message, and
// must store its work in tx. Call this before [store.Store.Run] if [Provider.SignInPage] is set.
func HandleLapseWarnings(s *store.Store, directory func() *Directory, tell func(tx *store.Tx, to Account, text string)) {
	lapseWarnings.Handle(s, 1, func(ctx context.Context, _ *store.Job, account Account) error {
		return s.Update(ctx, []store.Lock{Lock}, func(tx *store.Tx) error {
			directory().warnOfLapse(tx, account, tell)
			return nil
		})
	})
}

func (d *Directory) warnOfLapse(tx *store.Tx, account Account, tell func(*store.Tx, Account, string)) {
	l := d.login(tx, account)
	if l.Email == "" || l.Warned || tx.Now().Before(d.warnAt(l)) { // a later sign-in has its own timer
		return
	}
	caller := d.identifyLogin(tx, account)
	roles, chats := d.rolesAtRisk(tx, caller, l), d.Accounts(tx, caller.Person.Name)
	active := slices.IndexFunc(chats, func(chat Account) bool { return d.Identify(tx, chat).Known() })
	if len(roles) == 0 || active < 0 {
		return
	}
	l.Warned = true
	logins.Put(tx, l)
	text := d.lapseAdvice(roles) // the server may have been down when the warning was due
	if at := d.groupsLapseAt(l); tx.Now().Before(at) {
		text = d.withSignInPage(fmt.Sprintf("You will lose %s on %s, because the groups from your company sign-in lapse then. Sign in again to renew them.",
			roleList(roles), at.UTC().Format("2 Jan at 15:04 UTC")))
	}
	tell(tx, chats[active], text)
}

// rolesAtRisk lists, in order, the roles that caller has only from the groups of l's last
// sign-in, whether or not those have lapsed.
func (d *Directory) rolesAtRisk(tx *store.Tx, caller Caller, l login) []string {
	if !caller.Known() {
		return nil
	}
	withoutGroups := *d
	withoutGroups.provider.GroupsLast = 0 // so that every sign-in's groups have lapsed
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.roles)), func(role string) bool {
		fills := func(group string) bool { return slices.Contains(d.roles[role].ProviderGroups, group) }
		return !slices.ContainsFunc(slices.Concat(l.Groups, l.Lapsed), fills) || withoutGroups.Holds(tx, caller, []string{role})
	})
}

// LapsedRoles lists, in order, the roles that caller lacks only because the groups of
// their last sign-in have lapsed.
func (d *Directory) LapsedRoles(tx *store.Tx, caller Caller) []string {
	l := d.loginOf(tx, caller.Person.Name)
	if l.Email == "" || tx.Now().Before(d.groupsLapseAt(l)) {
		return nil
	}
	return d.rolesAtRisk(tx, caller, l)
}

// AddLapseAdvice returns message, which tells caller that they lack these roles. If one
// of them has only lapsed, it adds how to get it back.
func (d *Directory) AddLapseAdvice(tx *store.Tx, message string, caller Caller, roles []string) string {
	lapsed := slices.DeleteFunc(d.LapsedRoles(tx, caller), func(role string) bool { return !slices.Contains(roles, role) })
	if len(lapsed) == 0 {
		return message
	}
	return strings.TrimSpace(message + " " + d.lapseAdvice(lapsed))
}

func (d *Directory) lapseAdvice(roles []string) string {
	return d.withSignInPage("You had " + roleList(roles) + ", but the groups from your company sign-in have lapsed. Sign in again to renew them.")
}

// withSignInPage puts the address last, where a door can make a button of it.
func (d *Directory) withSignInPage(text string) string {
	return strings.TrimSpace(text + " " + d.provider.SignInPage)
}

func roleList(roles []string) string {
	if len(roles) == 1 {
		return "the role " + roles[0]
	}
	return "the roles " + strings.Join(roles, ", ")
}
