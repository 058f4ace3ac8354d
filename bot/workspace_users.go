package bot

import (
	"context"
	"encoding/json"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
)

type user struct {
	ID           string `json:"id"`
	Team         string `json:"team_id"`
	Deleted      bool   `json:"deleted"`
	Bot          bool   `json:"is_bot"`
	Guest        bool   `json:"is_restricted"`
	ChannelGuest bool   `json:"is_ultra_restricted"`
	Stranger     bool   `json:"is_stranger"`
	Profile      struct {
		Email string `json:"email"`
	} `json:"profile"`
	Enterprise struct {
		ID           string `json:"id"`
		Organisation string `json:"enterprise_id"`
	} `json:"enterprise_user"`
}

// lookUp asks Slack for a user by ID or by e-mail.
func (w *Workspace) lookUp(ctx context.Context, method string, get func() (*slack.User, error)) (u user, err error) {
	err = w.call(ctx, limit{name: method}, func() error {
		found, err := get()
		if err != nil {
			return err
		}
		data, err := json.Marshal(found) // one shape for events and for lookups
		u = decodeLenient[user](data)
		return err
	})
	return u, err
}

func (w *Workspace) userByID(ctx context.Context, id string) (user, error) {
	return w.lookUp(ctx, "users.info", func() (*slack.User, error) { return w.api.GetUserInfoContext(ctx, id) })
}

func (w *Workspace) userByEmail(ctx context.Context, email string) (user, error) {
	return w.lookUp(ctx, "users.lookupByEmail", func() (*slack.User, error) { return w.api.GetUserByEmailContext(ctx, email) })
}

// fullMember is false for guests and for outsiders, whose own admins choose their e-mail.
func (w *Workspace) fullMember(u user) bool {
	return w.isOurs("", u.Team, u.Enterprise.Organisation) && !u.Bot && !u.Guest && !u.ChannelGuest && !u.Stranger
}

func (w *Workspace) profileOf(u user) identity.Profile {
	profile := identity.Profile{Account: identity.Account(u.ID), Email: u.Profile.Email, Member: w.fullMember(u), Deactivated: u.Deleted}
	if u.Enterprise.ID != u.ID && w.isOurs("", "", u.Enterprise.Organisation) {
		profile.Alias = identity.Account(u.Enterprise.ID)
	}
	return profile
}

func (w *Workspace) groupMembers(ctx context.Context, group string) (ids []string, err error) {
	err = w.call(ctx, limit{name: "usergroups.users.list"}, func() (err error) {
		ids, err = w.api.GetUserGroupMembersContext(ctx, group, slack.GetUserGroupMembersOptionTeamID(w.team))
		return err
	})
	return ids, err
}

// allGroups returns the members of every group in one call. A disabled group has none.
func (w *Workspace) allGroups(ctx context.Context) (map[string][]identity.Account, error) {
	members := map[string][]identity.Account{}
	err := w.call(ctx, limit{name: "usergroups.list"}, func() error {
		groups, err := w.api.GetUserGroupsContext(ctx,
			slack.GetUserGroupsOptionTeamID(w.team), slack.GetUserGroupsOptionIncludeUsers(true), slack.GetUserGroupsOptionIncludeDisabled(true))
		for _, g := range groups {
			if members[g.ID] = nil; g.DateDelete == 0 {
				members[g.ID] = accounts(g.Users)
			}
		}
		return err
	})
	return members, err
}

func accounts(ids []string) []identity.Account {
	var list []identity.Account
	for _, id := range ids {
		list = append(list, identity.Account(id))
	}
	return list
}
