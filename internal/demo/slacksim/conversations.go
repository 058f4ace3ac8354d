package slacksim

import (
	"cmp"
	"slices"
	"strings"
)

type wireChannel struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	User        string `json:"user,omitempty"`
	IsChannel   bool   `json:"is_channel"`
	IsIM        bool   `json:"is_im"`
	IsMPIM      bool   `json:"is_mpim"`
	IsPrivate   bool   `json:"is_private"`
	IsArchived  bool   `json:"is_archived"`
	IsMember    bool   `json:"is_member,omitempty"`
	IsShared    bool   `json:"is_shared"`
	IsExtShared bool   `json:"is_ext_shared"`
	NumMembers  int    `json:"num_members,omitempty"`
}

type channelReply struct {
	status
	Channel wireChannel `json:"channel"`
}

// wire describes the room. A DM says neither is_private nor is_member.
func (r *room) wire() wireChannel {
	c := wireChannel{
		ID: r.ID, Name: r.Name, IsArchived: r.Archived, IsShared: r.Shared, IsExtShared: r.Shared,
		IsChannel: r.Kind == Public || r.Kind == Private, IsIM: r.Kind == IM, IsMPIM: r.Kind == MPIM,
		IsPrivate: r.Kind == Private || r.Kind == MPIM, IsMember: !r.BotAbsent && r.Kind != IM,
	}
	if r.Kind == IM && len(r.Members) > 0 {
		c.User = r.Members[0]
	}
	return c
}

func (s *Sim) membersWithBot(r *room) []string {
	if r.BotAbsent {
		return slices.Clone(r.Members)
	}
	return append(slices.Clone(r.Members), s.cfg.BotUserID)
}

func (s *Sim) describableRoom(id string) (*room, error) {
	r, err := s.visibleRoom(id)
	if err != nil {
		return nil, err
	}
	return r, s.need(r.Kind.scope("read"))
}

func (s *Sim) conversationsInfo(call Call) (reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.describableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	c := r.wire()
	if call.flag("include_num_members") {
		c.NumMembers = len(s.membersWithBot(r))
	}
	return channelReply{success, c}, nil
}

func (s *Sim) conversationsMembers(call Call) (reply, error) {
	p, err := s.readPaging(call)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.describableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	members, next := pageOf(s.membersWithBot(r), p)
	return struct {
		status
		Members []string `json:"members"`
		Next    nextPage `json:"response_metadata"`
	}{success, members, next}, nil
}

func (s *Sim) conversationsOpen(call Call) (reply, error) {
	if err := call.require("users"); err != nil {
		return nil, err
	}
	users := strings.Split(call.Params.Get("users"), ",")
	kind := IM
	if len(users) > 1 {
		kind = MPIM
	}
	if err := s.need(kind.scope("write")); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range users {
		if err := s.reachable(id); err != nil {
			return nil, err
		}
	}
	if kind == IM {
		return channelReply{success, s.dm(users[0]).wire()}, nil
	}
	slices.Sort(users)
	for _, r := range s.roomOrder {
		if r.Kind == MPIM && !r.BotAbsent && slices.Equal(slices.Sorted(slices.Values(r.Members)), users) {
			return channelReply{success, r.wire()}, nil
		}
	}
	return channelReply{success, s.addRoom(Channel{ID: s.newID("C"), Kind: MPIM, Members: users}).wire()}, nil
}

// reachable reports why the bot cannot write to a user directly.
func (s *Sim) reachable(id string) error {
	switch u, ok := s.users[id]; {
	case !ok:
		return refused("user_not_found")
	case u.Deleted:
		return refused("user_disabled")
	case u.Bot:
		return refused("cannot_dm_bot")
	}
	return nil
}

func (s *Sim) usersConversations(call Call) (reply, error) {
	p, err := s.readPaging(call)
	if err != nil {
		return nil, err
	}
	var kinds []Kind
	for name := range strings.SplitSeq(cmp.Or(call.Params.Get("types"), string(Public)), ",") {
		kind := Kind(strings.TrimSpace(name))
		if _, ok := kindNames[kind]; !ok {
			return nil, malformed("invalid_types", "no such type: "+name)
		}
		if err := s.need(kind.scope("read")); err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
	}
	user := cmp.Or(call.Params.Get("user"), s.cfg.BotUserID)

	s.mu.Lock()
	defer s.mu.Unlock()
	channels := []wireChannel{}
	for _, r := range s.roomOrder {
		hidden := (r.BotAbsent && r.Kind != Public) || (r.Archived && call.flag("exclude_archived"))
		if !hidden && slices.Contains(kinds, r.Kind) && slices.Contains(s.membersWithBot(r), user) {
			c := r.wire()
			c.IsMember = false // this method leaves it out
			channels = append(channels, c)
		}
	}
	channels, next := pageOf(channels, p)
	return struct {
		status
		Channels []wireChannel `json:"channels"`
		Next     nextPage      `json:"response_metadata"`
	}{success, channels, next}, nil
}
