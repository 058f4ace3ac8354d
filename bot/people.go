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

	// Lookups are brief while Slack waits for our acknowledgement.
	lookupTimeout    = 700 * time.Millisecond
	unhurriedTimeout = 5 * time.Second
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
	return in.cfg.Directory().Learn(ctx, in.store, in.profileOf(u))
}

func (in *Inbox) profileOf(u user) identity.Profile {
	profile := identity.Profile{Account: identity.Account(u.ID), Email: u.Profile.Email, Member: in.w.fullMember(u), Deactivated: u.Deleted}
	if u.Enterprise.ID != u.ID && in.w.ours("", "", u.Enterprise.Organisation) {
		profile.Alias = identity.Account(u.Enterprise.ID)
	}
	return profile
}

func (in *Inbox) readProfile(ctx context.Context, account identity.Account) error {
	u, err := in.w.userByID(ctx, string(account))
	if permanent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return in.learn(ctx, u)
}

// userChanged takes an event's word for anything but a reactivation: it may be the
// retry of one from before the account was closed.
func (in *Inbox) userChanged(ctx context.Context, u user) error {
	account := identity.Account(u.ID)
	closed, err := view(ctx, in.store, func(tx *store.Tx) bool { return in.cfg.Directory().Identify(tx, account).Deactivated })
	switch {
	case err != nil:
		return err
	case closed && !u.Deleted:
		return in.readProfile(ctx, account)
	}
	return in.learn(ctx, u)
}

// vet refreshes what the directory needs to know of an account before it is judged.
// It fails if Slack could not be asked and the answer matters: the account is unknown,
// or is deciding and was last seen in a group that cannot be read now.
func (in *Inbox) vet(ctx context.Context, account identity.Account, deciding bool) error {
	return in.vetAccount(ctx, account, deciding, false)
}

// vetAccount fails, if strict, whenever Slack could not be asked about the account.
func (in *Inbox) vetAccount(ctx context.Context, account identity.Account, deciding, strict bool) error {
	timeout := lookupTimeout
	if deadline, set := ctx.Deadline(); !set || time.Until(deadline) > unhurriedTimeout {
		timeout = unhurriedTimeout
	}
	brief, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	profileAge, groupAge := profileLife, groupLife
	if deciding {
		profileAge, groupAge = 0, 0
	}
	_, err := in.profiles.get(string(account), profileAge, func() (struct{}, error) { return struct{}{}, in.readProfile(brief, account) })
	// A stranger holds no role, so their clicks must not use up Slack's allowance for groups.
	if known, failed := view(ctx, in.store, func(tx *store.Tx) bool { return in.cfg.Directory().Identify(tx, account).Known() }); failed == nil && !known {
		groupAge = groupLife
	}
	unread := in.readGroups(brief, groupAge)
	if err == nil && len(unread) == 0 {
		return nil
	}
	return in.store.View(ctx, func(tx *store.Tx) error {
		person := in.cfg.Directory().Identify(tx, account).Person
		switch {
		case person.Name == "", strict && err != nil:
			return err
		case deciding && person.InAny(tx, unread):
			return errGroupUnread
		}
		return nil // the delivery itself shows that the account is in use
	})
}

var errGroupUnread = errors.New("the decider's user group cannot be read")

// readGroups reads the groups that are older than life, and returns those that it could not.
func (in *Inbox) readGroups(ctx context.Context, life time.Duration) (unread []string) {
	for _, group := range in.cfg.Directory().Groups() {
		if _, err := in.groups.get(group, life, func() (struct{}, error) { return struct{}{}, in.readGroup(ctx, group) }); err != nil {
			in.w.log.Warn("cannot read a user group, so its last known members count until they lapse", "group", group, "error", err)
			unread = append(unread, group)
		}
	}
	return unread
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
		if hasCode(err, "missing_scope") {
			in.w.log.Error("nobody can be found by e-mail until the app has the scope users:read.email")
			return nil
		} else if permanent(err) {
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
