package slacksim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

type wireUser struct {
	ID               string `json:"id"`
	TeamID           string `json:"team_id"`
	Name             string `json:"name"`
	RealName         string `json:"real_name"`
	Deleted          bool   `json:"deleted,omitempty"`
	IsBot            bool   `json:"is_bot"`
	IsRestricted     bool   `json:"is_restricted"`
	IsStranger       bool   `json:"is_stranger"` // false even for outsiders, who share a channel with the bot
	IsEmailConfirmed bool   `json:"is_email_confirmed"`
	Profile          struct {
		RealName    string `json:"real_name"`
		DisplayName string `json:"display_name"`
		Email       string `json:"email,omitempty"`
	} `json:"profile"`
	Enterprise struct {
		ID           string `json:"id"`
		EnterpriseID string `json:"enterprise_id"`
	} `json:"enterprise_user,omitzero"`
}

type userReply struct {
	status
	User wireUser `json:"user"`
}

func (s *Sim) wireUser(u User) wireUser {
	w := wireUser{
		ID: u.ID, TeamID: cmp.Or(u.TeamID, s.cfg.TeamID), Name: u.Name, RealName: u.Name,
		Deleted: u.Deleted, IsBot: u.Bot, IsRestricted: u.Guest, IsEmailConfirmed: u.Email != "",
	}
	w.Profile.RealName, w.Profile.DisplayName = u.Name, u.Name
	if s.granted("users:read.email") {
		w.Profile.Email = u.Email
	}
	organisation := u.EnterpriseID
	if !s.cfg.isOutsider(u) {
		organisation = cmp.Or(organisation, s.cfg.EnterpriseID)
	}
	if organisation != "" || u.EnterpriseUserID != "" {
		w.Enterprise.ID, w.Enterprise.EnterpriseID = cmp.Or(u.EnterpriseUserID, u.ID), organisation
	}
	return w
}

func (s *Sim) authTest(Call) (reply, error) {
	return struct {
		status
		URL          string `json:"url"`
		Team         string `json:"team"`
		User         string `json:"user"`
		TeamID       string `json:"team_id"`
		UserID       string `json:"user_id"`
		BotID        string `json:"bot_id"`
		EnterpriseID string `json:"enterprise_id,omitempty"`
	}{success, "https://workspace.example/", s.cfg.TeamName, s.cfg.BotName, s.cfg.TeamID, s.cfg.BotUserID, s.cfg.BotID, s.cfg.EnterpriseID}, nil
}

func (s *Sim) botsInfo(call Call) (reply, error) {
	type bot struct {
		ID     string `json:"id"`
		Name   string `json:"name"`
		AppID  string `json:"app_id"`
		UserID string `json:"user_id,omitempty"`
	}
	found := bot{s.cfg.BotID, s.cfg.BotName, s.cfg.AppID, s.cfg.BotUserID}
	for _, other := range s.cfg.Bots {
		if other.ID == call.Params.Get("bot") {
			found = bot{other.ID, other.Name, "A0OTHER", other.UserID}
		}
	}
	if found.ID != call.Params.Get("bot") {
		return nil, refused("bot_not_found")
	}
	return struct {
		status
		Bot bot `json:"bot"`
	}{success, found}, nil
}

func (s *Sim) usersInfo(call Call) (reply, error) {
	id := call.Params.Get("user")
	if u, ok := s.User(id); ok {
		return userReply{success, s.wireUser(u)}, nil
	}
	if u, ok := s.findUser(func(u User) bool { return id != "" && u.EnterpriseUserID == id }); ok {
		return userReply{success, s.wireUser(u)}, nil
	}
	return nil, refused("user_not_found")
}

func (s *Sim) lookupByEmail(call Call) (reply, error) {
	if err := call.require("email"); err != nil {
		return nil, err
	}
	u, ok := s.findUser(func(u User) bool {
		return strings.EqualFold(u.Email, call.Params.Get("email")) && !u.Deleted && !s.cfg.isOutsider(u)
	})
	if !ok {
		return nil, refused("users_not_found")
	}
	return userReply{success, s.wireUser(u)}, nil
}

func (s *Sim) findUser(match func(User) bool) (User, bool) {
	for _, configured := range s.cfg.Users {
		if u, _ := s.User(configured.ID); match(u) {
			return u, true
		}
	}
	return User{}, false
}

func (s *Sim) groupMembers(call Call) (reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g, ok := s.groups[call.Params.Get("usergroup")]
	if !ok || g.Disabled {
		return nil, refused("no_such_subteam")
	}
	return struct {
		status
		Users []string `json:"users"`
	}{success, append([]string{}, g.Members...)}, nil
}

func (s *Sim) listGroups(call Call) (reply, error) {
	type wireGroup struct {
		ID       string   `json:"id"`
		Handle   string   `json:"handle"`
		Disabled int64    `json:"date_delete"`
		Users    []string `json:"users,omitempty"`
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := []wireGroup{}
	for _, id := range slices.Sorted(maps.Keys(s.groups)) {
		g, w := s.groups[id], wireGroup{ID: id, Handle: s.groups[id].Handle}
		if call.flag("include_users") {
			w.Users = g.Members
		}
		if g.Disabled {
			w.Disabled = s.cfg.Now().Unix()
		}
		if !g.Unlisted && (!g.Disabled || call.flag("include_disabled")) {
			groups = append(groups, w)
		}
	}
	return struct {
		status
		Groups []wireGroup `json:"usergroups"`
	}{success, groups}, nil
}
