package bot

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Events keep profiles and groups current. These bound how long a missed event matters.
	profileLife = time.Minute
	groupLife   = time.Minute

	lookupTimeout = 700 * time.Millisecond
)

type userReply struct {
	User user `json:"user"`
}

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
		u = loosely[user](data)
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
	return w.ours("", u.Team, u.Enterprise.Organisation) && !u.Bot && !u.Guest && !u.ChannelGuest && !u.Stranger
}

func (in *Inbox) learn(ctx context.Context, u user) error {
	profile := identity.Profile{Account: identity.Account(u.ID), Deactivated: u.Deleted}
	if in.w.fullMember(u) {
		profile.Email = u.Profile.Email
	}
	if u.Enterprise.ID != u.ID && in.w.ours("", "", u.Enterprise.Organisation) {
		profile.Alias = identity.Account(u.Enterprise.ID)
	}
	return in.cfg.Directory().Learn(ctx, in.store, profile)
}

// vet refreshes what the directory needs to know of an account before it is judged.
// It fails only if the account is unknown and Slack could not be asked about it: of a
// known one, the delivery itself shows that it is in use.
func (in *Inbox) vet(ctx context.Context, account identity.Account, deciding bool) error {
	brief, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	_, err := in.profiles.get(string(account), profileLife, func() (none struct{}, _ error) {
		u, err := in.w.userByID(brief, string(account))
		if permanent(err) {
			return none, nil
		} else if err != nil {
			return none, err
		}
		return none, in.learn(ctx, u)
	})
	life := groupLife
	if deciding {
		life = 0
	}
	dir := in.cfg.Directory()
	for _, group := range dir.Groups() {
		if _, err := in.groups.get(group, life, func() (struct{}, error) { return struct{}{}, in.readGroup(brief, group) }); err != nil {
			in.w.log.Warn("cannot read a user group, so its last known members count until they lapse", "group", group, "error", err)
		}
	}
	if err == nil {
		return nil
	}
	known, viewErr := view(ctx, in.store, func(tx *store.Tx) bool { return dir.Identify(tx, account).Person.Name != "" })
	if known {
		return nil
	}
	return errors.Join(err, viewErr)
}

func (w *Workspace) groupMembers(ctx context.Context, group string) (ids []string, err error) {
	err = w.call(ctx, limit{name: "usergroups.users.list"}, func() (err error) {
		ids, err = w.api.GetUserGroupMembersContext(ctx, group, slack.GetUserGroupMembersOptionTeamID(w.team))
		return err
	})
	return ids, err
}

// readGroup stores a group's members. One that Slack will not show has none.
func (in *Inbox) readGroup(ctx context.Context, group string) error {
	ids, err := in.w.groupMembers(ctx, group)
	if permanent(err) {
		in.w.log.Error("Slack will not list a user group, so it fills no role", "group", group, "error", err)
	} else if err != nil {
		return err
	}
	return identity.SetGroup(ctx, in.store, group, accounts(ids))
}

var peopleJobs = store.Queue[struct{}]("bot.people")

// DirectoryChanged has the people listed by e-mail looked up, so that they can be
// reached before they have said anything. Call it at start and after each reload.
func (in *Inbox) DirectoryChanged(ctx context.Context) error {
	in.profiles.clear()
	return peopleJobs.Submit(ctx, in.store, store.Lane{Lock: "bot/people", Name: "lookups"}, struct{}{})
}

func (in *Inbox) findPeople(ctx context.Context, _ *store.Job, _ struct{}) error {
	emails, err := view(ctx, in.store, in.cfg.Directory().Unpinned)
	if err != nil {
		return err
	}
	for _, email := range emails {
		u, err := in.w.userByEmail(ctx, email)
		if permanent(err) {
			continue // `doctor` lists these
		} else if err != nil {
			return err
		}
		if err := in.learn(ctx, u); err != nil {
			return err
		}
	}
	return nil
}
