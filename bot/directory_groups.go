package bot

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
)

var errGroupUnread = errors.New("the decider's user group cannot be read")

// readGroups reads the groups that are older than life, and returns those that it could not.
func (ds *directorySync) readGroups(ctx context.Context, life time.Duration) (unread []string) {
	for _, group := range ds.directory().Groups() {
		if _, err := ds.groups.get(group, life, func() (struct{}, error) { return struct{}{}, ds.readGroup(ctx, group) }); err != nil {
			ds.w.log.Warn("cannot read a user group, so its last known members count until they lapse", "group", group, "error", err)
			unread = append(unread, group)
		}
	}
	return unread
}

// readGroup stores a group's members. One that Slack will not show has none.
func (ds *directorySync) readGroup(ctx context.Context, group string) error {
	ids, err := ds.w.groupMembers(ctx, group)
	if permanent(err) {
		ds.w.log.Error("Slack will not list a user group, so it fills no role", "group", group, "error", err)
	} else if err != nil {
		return err
	}
	return identity.SetGroup(ctx, ds.store, group, accounts(ids))
}

func (ds *directorySync) groupChanged(group string, left []identity.Account) (task, error) {
	if !slices.Contains(ds.directory().Groups(), group) {
		return task{}, ignored("the group fills no role")
	}
	return task{run: func(ctx context.Context, _ bool) error {
		// Removals count at once, even if the group cannot be read just now.
		err := identity.LeaveGroup(ctx, ds.store, group, left)
		return errors.Join(err, ds.readGroup(ctx, group))
	}}, nil
}
