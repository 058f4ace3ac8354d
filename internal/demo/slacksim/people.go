package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Via is how a message came to be posted.
type Via int

// Only Typed is a person speaking.
const (
	Typed        Via = iota
	ViaUserToken     // an app posting with User's token
	ViaBot           // another app's bot; User is its bot user
	ViaWebhook       // bot_message, without a user
	ViaWorkflow      // Workflow Builder, without a user
)

// Post is a message from anyone but the bot.
type Post struct {
	User    string
	Channel string
	Thread  string // the ts of the message that it replies to
	Text    string // as on the wire: <@U…> for a mention; &, < and > escaped

	Files       []File
	Attachments json.RawMessage
	Blocks      json.RawMessage
	Metadata    Metadata

	Via      Via
	BotID    string // of the app that posts; the default is B0OTHER
	Username string // the name that an app posts under
	Subtype  string // me_message, thread_broadcast, channel_join and so on
}

// Alert is a post as Alertmanager and its like make one: by incoming webhook, with no text
// and everything in an attachment.
func Alert(bot Bot, channel, title, text string) Post {
	title, text = escape(title), escape(text)
	attachments, _ := json.Marshal([]map[string]string{{"color": "danger", "fallback": title, "title": title, "text": text}}) // strings cannot fail
	return Post{Channel: channel, Via: ViaWebhook, BotID: bot.ID, Username: bot.Name, Attachments: attachments}
}

// Say posts a message and waits for the bot to acknowledge its events. If the
// first attempt and any immediate retry fail, the error wraps
// [ErrNotAcknowledged]; the message is returned and stays in history all the
// same, and the later retries go on.
func (s *Sim) Say(ctx context.Context, p Post) (Message, error) {
	var m Message
	err := s.announce(ctx, func() (events []callback, err error) {
		if m, err = s.record(p); err != nil {
			return nil, err
		}
		return s.postEvents(m), nil
	})
	return m, err
}

// Record puts a message in history without an event: one that the bot missed.
// It panics where Say would refuse the post.
func (s *Sim) Record(p Post) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	m, err := s.record(p)
	if err != nil {
		panic(err)
	}
	return m
}

func (s *Sim) record(p Post) (Message, error) {
	r, err := s.room(p.Channel)
	if err != nil {
		return Message{}, err
	}
	if r.Archived {
		return Message{}, fmt.Errorf("slacksim: channel %s is archived", r.ID)
	}
	m := Message{
		ThreadTS: p.Thread, User: p.User, Subtype: p.Subtype, Text: p.Text, Username: p.Username,
		Blocks: p.Blocks, Attachments: p.Attachments, Metadata: p.Metadata, via: p.Via,
	}
	if m.blocks, err = parseBlocks(p.Blocks); err != nil {
		return Message{}, fmt.Errorf("slacksim: blocks: %w", err)
	}
	switch p.Via {
	case Typed:
	case ViaUserToken, ViaBot:
		m.BotID, m.AppID = cmp.Or(p.BotID, "B0OTHER"), "A0OTHER"
	case ViaWebhook, ViaWorkflow:
		m.BotID, m.User, m.Subtype = cmp.Or(p.BotID, "B0OTHER"), "", "bot_message"
	}
	for _, f := range p.Files {
		m.Files, m.Subtype = append(m.Files, s.upload(f)), cmp.Or(m.Subtype, "file_share")
	}
	rec, err := s.store(r, m)
	if err != nil {
		return Message{}, fmt.Errorf("slacksim: reply to %s: %w", p.Thread, err)
	}
	return rec.snapshot(), nil
}

// Redeliver sends a message's events again, with the same IDs, as a first retry.
func (s *Sim) Redeliver(ctx context.Context, m Message) error {
	if m.room == nil {
		return errForeignMessage
	}
	s.mu.Lock()
	events := s.postEvents(m)
	s.mu.Unlock()
	return s.send(events, 1).wait(ctx)
}

// Edit changes a message's text as its author would. If the new text mentions
// the bot, an app_mention arrives along with message_changed.
func (s *Sim) Edit(ctx context.Context, m Message, text string) (Message, error) {
	err := s.announce(ctx, func() ([]callback, error) {
		rec, err := current(m)
		if err != nil {
			return nil, err
		}
		before := rec.Message
		rec.Text, rec.Blocks, rec.blocks = text, nil, nil
		s.markEdited(rec)
		m = rec.snapshot()
		return append(s.changeEvents(before, m), s.mentionEvents(m, s.newID("Ev"))...), nil
	})
	return m, err
}

// Delete removes a message, the bot's included, as an administrator can. A root
// with replies becomes a tombstone, which Slack reports as an edit.
func (s *Sim) Delete(ctx context.Context, m Message) error {
	return s.announce(ctx, func() ([]callback, error) {
		rec, err := current(m)
		if err != nil {
			return nil, err
		}
		before := rec.Message
		if s.remove(rec); !rec.deleted {
			return s.changeEvents(before, rec.Message), nil
		}
		return s.revisionEvents(before, revisionEvent{Subtype: "message_deleted", DeletedTS: before.TS}), nil
	})
}

// DM returns the ID of a user's conversation with the bot, opening it if need be.
func (s *Sim) DM(user string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dm(user).ID
}

var errForeignMessage = errors.New("slacksim: the message did not come from a Sim")

func current(m Message) (*record, error) {
	if m.room == nil {
		return nil, errForeignMessage
	}
	rec, ok := m.room.messages[m.TS]
	if !ok {
		return nil, fmt.Errorf("slacksim: no message %s in %s", m.TS, m.room.ID)
	}
	return rec, nil
}
