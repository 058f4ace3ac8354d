package slacksim

import (
	"cmp"
	"fmt"
	"strings"
)

// callback is the wrapper around every event. Building one needs Sim.mu.
type callback struct {
	Type           string          `json:"type"`
	Token          string          `json:"token"`
	TeamID         string          `json:"team_id"`
	EnterpriseID   string          `json:"enterprise_id,omitempty"`
	ContextTeamID  string          `json:"context_team_id"`
	AppID          string          `json:"api_app_id"`
	EventID        string          `json:"event_id"`
	EventTime      int64           `json:"event_time"`
	Event          event           `json:"event"`
	Authorizations []authorization `json:"authorizations"`
	ExtShared      bool            `json:"is_ext_shared_channel"`
}

// event is the inner event: one of this package's …Event structs.
type event any

type authorization struct {
	EnterpriseID string `json:"enterprise_id,omitempty"`
	TeamID       string `json:"team_id"`
	UserID       string `json:"user_id"`
	IsBot        bool   `json:"is_bot"`
}

type messageEvent struct {
	wireMessage
	Channel     string `json:"channel"`
	ChannelType string `json:"channel_type,omitempty"`
	EventTS     string `json:"event_ts"`
}

// revisionEvent reports an edit or a deletion. It names no user of its own.
type revisionEvent struct {
	Type        string       `json:"type"`
	Subtype     string       `json:"subtype"`
	Hidden      bool         `json:"hidden"`
	Message     *wireMessage `json:"message,omitempty"`
	Previous    wireMessage  `json:"previous_message"`
	DeletedTS   string       `json:"deleted_ts,omitempty"`
	Channel     string       `json:"channel"`
	ChannelType string       `json:"channel_type"`
	TS          string       `json:"ts"`
	EventTS     string       `json:"event_ts"`
}

func (s *Sim) callback(id string, e event) callback {
	return callback{
		Type: "event_callback", Token: "obsolete", AppID: s.cfg.AppID,
		TeamID: s.cfg.TeamID, ContextTeamID: s.cfg.TeamID, EnterpriseID: s.cfg.EnterpriseID,
		EventID: id, EventTime: s.cfg.Now().Unix(), Event: e,
		Authorizations: []authorization{{s.cfg.EnterpriseID, s.cfg.TeamID, s.cfg.BotUserID, true}},
	}
}

// postEvents returns what the bot hears of a new message. The event IDs derive
// from the message, so that a redelivery repeats them.
func (s *Sim) postEvents(m Message) []callback {
	events := s.mentionEvents(m, fmt.Sprintf("EvA%08d", m.serial))
	if r := m.room; s.hears(r) {
		e := messageEvent{s.wireMessage(m), r.ID, kindNames[r.Kind].event, m.TS}
		c := s.callback(fmt.Sprintf("EvM%08d", m.serial), e)
		c.ExtShared = r.Shared
		// An outsider's message shows their team even on the wrapper.
		if u := s.users[m.User]; s.cfg.isOutsider(u) {
			c.TeamID, c.EnterpriseID, c.ExtShared = u.TeamID, u.EnterpriseID, true
		}
		events = append(events, c)
	}
	return events
}

func (s *Sim) mentionEvents(m Message, id string) []callback {
	r, bot := m.room, "<@"+s.cfg.BotUserID
	mentioned := strings.Contains(m.Text, bot+">") || strings.Contains(m.Text, bot+"|")
	if !mentioned || r.Kind == IM || r.BotAbsent || !s.granted("app_mentions:read") {
		return nil
	}
	e := messageEvent{wireMessage: s.wireMessage(m), Channel: r.ID, EventTS: m.TS}
	e.Type = "app_mention"
	if e.Subtype == "file_share" {
		e.Subtype = ""
	}
	// An outsider's mention shows our team, and theirs only in two optional fields.
	u := s.users[m.User]
	if s.cfg.isOutsider(u) {
		theirs := cmp.Or(u.EnterpriseID, u.TeamID)
		e.Team, e.UserTeam, e.SourceTeam = s.cfg.TeamID, theirs, theirs
	}
	c := s.callback(id, e)
	c.ExtShared = r.Shared || s.cfg.isOutsider(u)
	return []callback{c}
}

func (s *Sim) changeEvents(before, after Message) []callback {
	return s.revisionEvents(before, revisionEvent{Subtype: "message_changed", Message: new(s.wireMessage(after))})
}

func (s *Sim) revisionEvents(before Message, e revisionEvent) []callback {
	r := before.room
	if !s.hears(r) {
		return nil
	}
	e.Type, e.Hidden, e.Previous = "message", true, s.wireMessage(before)
	e.Channel, e.ChannelType = r.ID, kindNames[r.Kind].event
	e.TS, _ = r.nextTS(s.cfg.Now())
	e.EventTS = e.TS
	c := s.callback(s.newID("Ev"), e)
	c.ExtShared = r.Shared
	return []callback{c}
}

func (s *Sim) hears(r *room) bool { return !r.BotAbsent && s.granted(r.Kind.scope("history")) }

// echoPost tells the bot of its own post. A reply also "changes" the root, whose
// text and author come round again: a careless bot answers it a second time.
func (s *Sim) echoPost(rec *record) {
	if s.cfg.NoEcho {
		return
	}
	events := s.postEvents(rec.Message)
	if root, ok := rec.room.messages[rec.ThreadTS]; ok {
		events = append(events, s.changeEvents(root.Message, root.Message)...)
	}
	s.send(events, 0)
}
