package slacksim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

const (
	maxTextChars   = 40_000 // a longer post is cut silently
	maxUpdateChars = 4_000  // a longer update is refused
)

var eventTypeName = regexp.MustCompile(`^[A-Za-z0-9_]{1,255}$`)

// content is the checked body of a post or an update.
type content struct {
	text     string
	raw      json.RawMessage
	blocks   []node
	metadata Metadata
	exposure exposure
	previews bool
}

func readContent(call Call) (content, error) {
	c := content{
		text:     call.Text,
		raw:      json.RawMessage(call.Params.Get("blocks")),
		previews: !call.turnsOff("unfurl_links") || !call.turnsOff("unfurl_media"),
	}
	var err error
	if c.blocks, err = checkMessageBlocks(c.raw); err != nil {
		return c, err
	}
	if len(c.blocks) == 0 {
		if c.raw = nil; c.text == "" {
			return c, malformed("no_text", "neither text nor blocks")
		}
	}
	if length(c.text) > maxTextChars {
		c.text = string([]rune(c.text)[:maxTextChars])
	}
	c.exposure = exposureOf(call, c.blocks)
	c.metadata, err = parseMetadata(call.Params.Get("metadata"))
	return c, err
}

func parseMetadata(raw string) (Metadata, error) {
	var m Metadata
	if raw == "" {
		return m, nil
	}
	if err := json.Unmarshal([]byte(raw), &m); err != nil {
		return m, malformed("invalid_metadata_format", err.Error())
	}
	if !eventTypeName.MatchString(m.EventType) || !bytes.HasPrefix(m.Payload, []byte("{")) {
		return m, malformed("invalid_metadata_schema", "metadata needs an event_type and an event_payload object")
	}
	return m, nil
}

func (s *Sim) botMessage(c content, threadTS string) Message {
	m := Message{
		ThreadTS: threadTS, User: s.cfg.BotUserID, BotID: s.cfg.BotID, AppID: s.cfg.AppID, via: ViaBot,
		Text: c.text, Blocks: c.raw, blocks: c.blocks, Metadata: c.metadata,
	}
	s.expose(&m, c.exposure, c.previews)
	return m
}

type postReply struct {
	status
	Channel string      `json:"channel"`
	TS      string      `json:"ts"`
	Text    string      `json:"text,omitempty"`
	Message wireMessage `json:"message"`
}

func (s *Sim) postMessage(call Call) (reply, error) {
	c, err := readContent(call)
	if err != nil {
		return nil, err
	}
	m := s.botMessage(c, call.ThreadTS)
	if call.ThreadTS != "" && call.flag("reply_broadcast") {
		m.Subtype = "thread_broadcast"
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.destination(call.Channel)
	if err != nil {
		return nil, err
	}
	now := s.cfg.Now()
	if wait := r.lastPost.Add(s.cfg.PostInterval).Sub(now); s.cfg.PostInterval > 0 && wait > 0 {
		return nil, rateLimited(wait)
	}
	rec, err := s.store(r, m)
	if err != nil {
		return nil, err
	}
	r.lastPost, r.thread(rec.Root()).status = now, ""
	s.echoPost(rec)
	return postReply{status: success, Channel: r.ID, TS: rec.TS, Message: s.wireMessage(rec.Message)}, nil
}

// destination resolves a post's channel, where a user ID stands for their DM.
func (s *Sim) destination(id string) (*room, error) {
	if _, isUser := s.users[id]; !isUser {
		return s.writableRoom(id)
	}
	if err := s.reachable(id); err != nil {
		return nil, err
	}
	return s.dm(id), nil
}

func (s *Sim) updateMessage(call Call) (reply, error) {
	if n := length(call.Text); n > maxUpdateChars {
		return nil, malformed("msg_too_long", fmt.Sprintf("text has %d characters", n))
	}
	c, err := readContent(call)
	if err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.writableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	rec, ok := r.messages[call.Params.Get("ts")]
	if !ok {
		return nil, refused("message_not_found")
	}
	if err := s.rewrite(rec, c); err != nil {
		return nil, err
	}
	return postReply{success, r.ID, rec.TS, rec.Text, s.wireMessage(rec.Message)}, nil
}

// rewrite replaces the content of one of the bot's messages. Blocks that are not
// sent again are lost; metadata that is not sent again stays.
func (s *Sim) rewrite(rec *record, c content) error {
	isRichText := func(b node) bool { return b.Type == "rich_text" }
	switch {
	case rec.User != s.cfg.BotUserID:
		return refused("cant_update_message")
	case len(c.blocks) > 0 && slices.ContainsFunc(rec.blocks, isRichText) && !slices.ContainsFunc(c.blocks, isRichText):
		return malformed("block_mismatch", "rich text cannot be replaced by other blocks")
	}
	before := rec.Message
	rec.Text, rec.Blocks, rec.blocks = c.text, c.raw, c.blocks
	if c.metadata.EventType != "" {
		rec.Metadata = c.metadata
	}
	s.expose(&rec.Message, c.exposure, true)
	s.markEdited(rec)
	if !s.cfg.NoEcho {
		s.send(s.changeEvents(before, rec.Message), 0)
	}
	return nil
}

func (s *Sim) markEdited(rec *record) {
	rec.Updates++
	rec.editedTS, _ = rec.room.nextTS(s.cfg.Now())
	s.publish(rec)
}

func (s *Sim) postEphemeral(call Call) (reply, error) {
	c, err := readContent(call)
	if err != nil {
		return nil, err
	}
	if err := call.require("user"); err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.writableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	user := call.Params.Get("user")
	if !slices.Contains(r.Members, user) || s.users[user].Deleted {
		return nil, refused("user_not_in_channel")
	}
	return struct {
		status
		TS string `json:"message_ts"`
	}{success, s.whisper(r, user, s.botMessage(c, call.ThreadTS))}, nil
}

// whisper shows m to one user. In a thread without replies it shows nothing, and
// the sender is not told.
func (s *Sim) whisper(r *room, user string, m Message) (ts string) {
	rec := &record{Message: m}
	rec.room, rec.VisibleTo = r, user
	rec.TS, rec.micros = r.nextTS(s.cfg.Now())
	if root, ok := r.messages[m.ThreadTS]; m.ThreadTS == "" || (ok && root.ReplyCount > 0) {
		s.ephemeralFeed(user).add(rec)
		s.touch()
	}
	return rec.TS
}

func (s *Sim) ephemeralFeed(user string) *feed {
	f, ok := s.ephemerals[user]
	if !ok {
		f = &feed{}
		s.ephemerals[user] = f
	}
	return f
}
