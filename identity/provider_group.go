package identity

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

var (
	memberships = store.Table[membership]("identity.memberships")
	groupLapses = store.Queue[Account]("identity.lapse")
)

// A membership indexes a login by one of its groups.
type membership struct {
	Group string  `json:"group"`
	Login Account `json:"login"`
}

func (m membership) Key() string      { return digest(m.Group) + "/" + string(m.Login) }
func (m membership) Lock() store.Lock { return Lock }

// HandleJobs registers the package's timers. Call it before [store.Store.Run].
func HandleJobs(s *store.Store) {
	groupLapses.Handle(s, 1, func(ctx context.Context, _ *store.Job, account Account) error {
		return s.Update(ctx, []store.Lock{Lock}, func(tx *store.Tx) error {
			if l, _ := logins.Get(tx, string(account)); len(l.Groups) > 0 && !tx.Now().Before(l.Lapses) {
				l.Lapsed = l.Groups
				setGroups(tx, &l, l.Person, nil, event.ProviderGroupsLapsed)
				logins.Put(tx, l)
			}
			return nil
		})
	})
	linkExpiries.Handle(s, 1, func(ctx context.Context, _ *store.Job, account Account) error {
		return s.Update(ctx, []store.Lock{Lock}, func(tx *store.Tx) error {
			if o, found := pendingLinks.Get(tx, string(account)); found && !tx.Now().Before(o.Expires) {
				pendingLinks.Delete(tx, o)
			}
			return nil
		})
	})
}

// refreshGroups keeps only the groups that fill a role: the rest are not our business.
func (d *Directory) refreshGroups(tx *store.Tx, l *login, name string, claimed []string) {
	var groups []string
	for _, role := range d.roles {
		for _, group := range role.ProviderGroups {
			if slices.Contains(claimed, group) {
				groups = append(groups, group)
			}
		}
	}
	slices.Sort(groups)
	setGroups(tx, l, name, slices.Compact(groups), event.ProviderGroupsChanged)
	l.Person, l.Refreshed, l.Lapses = name, tx.Now(), tx.Now().Add(d.provider.GroupsLast)
	l.Warned, l.Lapsed = false, nil
	if len(l.Groups) == 0 {
		return
	}
	groupLapses.At(tx, l.Lapses, l.Account)
	if d.provider.SignInPage != "" {
		lapseWarnings.At(tx, d.warnAt(*l), l.Account)
	}
}

func setGroups(tx *store.Tx, l *login, name string, groups []string, why event.Name) {
	if slices.Equal(l.Groups, groups) {
		return
	}
	for _, group := range l.Groups {
		memberships.Delete(tx, membership{group, l.Account})
	}
	for _, group := range groups {
		memberships.Put(tx, membership{group, l.Account})
	}
	audit(tx, auditEntry{Event: why, Person: name, Account: l.Account, Email: l.Email, Groups: groups, Former: l.Groups})
	l.Groups = groups
}

// groupsLapseAt follows a time that the operator has shortened since, and not one made longer.
func (d *Directory) groupsLapseAt(l login) time.Time {
	if now := l.Refreshed.Add(d.provider.GroupsLast); now.Before(l.Lapses) {
		return now
	}
	return l.Lapses
}

// freshGroups does not wait for the timer, which only writes the audit record.
func (d *Directory) freshGroups(tx *store.Tx, l login) []string {
	if d.lastKnown {
		return slices.Concat(l.Groups, l.Lapsed)
	}
	if tx.Now().Before(d.groupsLapseAt(l)) {
		return l.Groups
	}
	return nil
}

func (d *Directory) inProviderGroup(tx *store.Tx, name string, groups []string) bool {
	return len(groups) > 0 && slices.ContainsFunc(d.freshGroups(tx, d.loginOf(tx, name)), func(g string) bool { return slices.Contains(groups, g) })
}

func (d *Directory) providerMembers(tx *store.Tx, group string) (names []string) {
	for _, m := range memberships.Scan(tx, store.Range{Prefix: digest(group) + "/"}) {
		l := d.login(tx, m.Login)
		if name := d.nameOf(tx, l); name != "" && slices.Contains(d.freshGroups(tx, l), group) {
			names = append(names, name)
		}
	}
	return names
}
