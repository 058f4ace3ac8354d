package slacksim

import (
	"cmp"
	"encoding/json"
	"fmt"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

// encode is encoding/json's Marshal, but quicker at the blocks in every message.
var encode = jsonv1.Marshal

// wireMessage is a message as history and events carry it.
type wireMessage struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype,omitempty"`
	TS          string          `json:"ts"`
	User        string          `json:"user,omitempty"`
	Text        string          `json:"text"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Files       []wireFile      `json:"files,omitempty"`
	Metadata    Metadata        `json:"metadata,omitzero"`
	Edited      wireEdit        `json:"edited,omitzero"`
	Reactions   []wireReaction  `json:"reactions,omitempty"`

	ClientMsgID string `json:"client_msg_id,omitempty"`
	BotID       string `json:"bot_id,omitempty"`
	AppID       string `json:"app_id,omitempty"`
	WorkflowID  string `json:"workflow_id,omitempty"`
	Username    string `json:"username,omitempty"`
	Team        string `json:"team,omitempty"`
	UserTeam    string `json:"user_team,omitempty"`
	SourceTeam  string `json:"source_team,omitempty"`

	ThreadTS     string       `json:"thread_ts,omitempty"`
	ParentUserID string       `json:"parent_user_id,omitempty"`
	ReplyCount   int          `json:"reply_count,omitempty"`
	LatestReply  string       `json:"latest_reply,omitempty"`
	Root         *wireMessage `json:"root,omitempty"`
}

type wireEdit struct {
	User string `json:"user"`
	TS   string `json:"ts"`
}

type wireReaction struct {
	Name  string   `json:"name"`
	Users []string `json:"users"`
	Count int      `json:"count"`
}

// wireMessage needs Sim.mu.
func (s *Sim) wireMessage(m Message) wireMessage {
	w := wireMessage{
		Type: "message", Subtype: m.Subtype, TS: m.TS, User: m.User, Text: m.Text,
		Blocks: m.Blocks, Attachments: m.Attachments, Metadata: m.Metadata,
		BotID: m.BotID, AppID: m.AppID, Username: m.Username,
		ThreadTS: m.ThreadTS, ReplyCount: m.ReplyCount, LatestReply: m.LatestReply,
	}
	if m.User != "" {
		w.Team = cmp.Or(s.users[m.User].TeamID, s.cfg.TeamID)
	}
	switch {
	case m.via == ViaWorkflow:
		w.WorkflowID = "Wf0OTHER"
	case m.via == Typed && (m.Subtype == "" || m.Subtype == "file_share" || m.Subtype == "thread_broadcast"):
		w.ClientMsgID = fmt.Sprintf("00000000-0000-4000-8000-%012d", m.serial)
	}
	if m.ReplyCount > 0 {
		w.ThreadTS = m.TS // a root names itself once it has replies
	}
	if root, ok := m.room.messages[m.ThreadTS]; ok {
		w.ParentUserID = root.User
		if m.Subtype == "thread_broadcast" {
			w.Root = new(s.wireMessage(root.Message))
		}
	}
	if m.editedTS != "" {
		w.Edited = wireEdit{User: cmp.Or(m.BotID, m.User), TS: m.editedTS}
	}
	for _, f := range m.Files {
		if m.room.Shared { // in Slack Connect, files.info gives the rest
			w.Files = append(w.Files, wireFile{ID: f.ID, Mode: "file_access", Access: "check_file_info"})
		} else {
			w.Files = append(w.Files, s.wireFile(f))
		}
	}
	for _, name := range m.Reactions {
		w.Reactions = append(w.Reactions, wireReaction{name, []string{s.cfg.BotUserID}, 1})
	}
	return w
}
