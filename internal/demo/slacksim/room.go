package slacksim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// room is a conversation with its messages. Everything here needs Sim.mu.
type room struct {
	Channel
	messages map[string]*record // by ts
	threads  map[string]*thread // by the root's ts
	top      []*record          // what history returns, oldest first
	feed     feed
	lastTS   int64
	lastPost time.Time // the bot's, for the throttle
}

type thread struct {
	replies     []*record // oldest first
	feed        feed
	status      string
	statusAt    time.Time
	agentStatus string
}

// record is a stored message. Its slices are replaced, never written to, so a
// copy of the Message is a snapshot.
type record struct {
	Message
	micros  int64
	deleted bool
}

// feed logs each change to a set of messages, so that a waiter looks only at
// what is new to it.
type feed struct {
	log  []*record
	wake signal
}

func (f *feed) add(rec *record) {
	f.log = append(f.log, rec)
	f.wake.fire()
}

func (s *Sim) addRoom(c Channel) *room {
	c.Kind = cmp.Or(c.Kind, Public)
	c.Members = slices.Clone(c.Members)
	if c.Members == nil {
		for _, u := range s.cfg.Users {
			if c.Shared || !s.cfg.isOutsider(u) {
				c.Members = append(c.Members, u.ID)
			}
		}
	}
	c.Members = slices.DeleteFunc(c.Members, func(id string) bool { return id == s.cfg.BotUserID })
	c.Shared = c.Shared || slices.ContainsFunc(c.Members, func(id string) bool { return s.cfg.isOutsider(s.users[id]) })

	r := &room{Channel: c, messages: map[string]*record{}, threads: map[string]*thread{}}
	s.rooms[c.ID] = r
	s.roomOrder = append(s.roomOrder, r)
	if c.Kind == IM && !c.BotAbsent && len(c.Members) == 1 {
		s.dms[c.Members[0]] = r
	}
	s.touch()
	return r
}

// room finds a conversation for Go callers, who may hold a former ID.
func (s *Sim) room(id string) (*room, error) {
	r, ok := s.rooms[id]
	if !ok {
		return nil, fmt.Errorf("slacksim: no channel %q", id)
	}
	return r, nil
}

// visibleRoom finds a conversation for the bot, to which a former ID and a
// private channel without it both look like nothing at all.
func (s *Sim) visibleRoom(id string) (*room, error) {
	r, ok := s.rooms[id]
	if !ok || r.ID != id || (r.BotAbsent && r.Kind != Public) {
		return nil, refused("channel_not_found")
	}
	return r, nil
}

func (s *Sim) joinedRoom(id string) (*room, error) {
	r, err := s.visibleRoom(id)
	if err == nil && r.BotAbsent {
		return nil, refused("not_in_channel")
	}
	return r, err
}

func (s *Sim) writableRoom(id string) (*room, error) {
	r, err := s.joinedRoom(id)
	if err == nil && r.Archived {
		return nil, refused("is_archived")
	}
	return r, err
}

func (s *Sim) dm(user string) *room {
	if r, ok := s.dms[user]; ok {
		return r
	}
	return s.addRoom(Channel{ID: "D" + strings.TrimPrefix(user, "U"), Kind: IM, Members: []string{user}})
}

// thread returns the thread under ts. It may be watched before it has a root.
func (r *room) thread(ts string) *thread {
	t, ok := r.threads[ts]
	if !ok {
		t = &thread{}
		r.threads[ts] = t
	}
	return t
}

// nextTS is unique within the room only, as in Slack.
func (r *room) nextTS(now time.Time) (string, int64) {
	r.lastTS = max(r.lastTS+1, now.UnixMicro())
	return formatTS(r.lastTS), r.lastTS
}

func formatTS(micros int64) string { return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6) }

// store appends m to the room. A reply to a reply joins the root's thread.
func (s *Sim) store(r *room, m Message) (*record, error) { return s.storeAt(r, m, s.cfg.Now()) }

func (s *Sim) storeAt(r *room, m Message, now time.Time) (*record, error) {
	if m.ThreadTS != "" {
		parent, ok := r.messages[m.ThreadTS]
		if !ok {
			return nil, refused("cannot_reply_to_message")
		}
		m.ThreadTS = parent.Root()
	}
	rec := &record{Message: m}
	rec.room, rec.serial = r, s.serial.Add(1)
	rec.TS, rec.micros = r.nextTS(now)
	r.messages[rec.TS] = rec
	if m.ThreadTS != "" {
		t := r.thread(m.ThreadTS)
		t.replies = append(t.replies, rec)
		r.recount(m.ThreadTS)
	}
	if m.ThreadTS == "" || m.Subtype == "thread_broadcast" {
		r.top = append(r.top, rec)
	}
	s.publish(rec)
	return rec, nil
}

// remove deletes a message. A root with replies leaves a tombstone to hold them.
func (s *Sim) remove(rec *record) {
	r := rec.room
	defer s.publish(rec)
	if rec.ReplyCount > 0 {
		rec.Message = Message{
			TS: rec.TS, User: "USLACKBOT", Subtype: "tombstone", Text: "This message was deleted.",
			ReplyCount: rec.ReplyCount, LatestReply: rec.LatestReply, room: r,
		}
		return
	}
	rec.deleted = true
	delete(r.messages, rec.TS)
	isIt := func(other *record) bool { return other == rec }
	r.top = slices.DeleteFunc(r.top, isIt)
	if rec.ThreadTS != "" {
		t := r.thread(rec.ThreadTS)
		t.replies = slices.DeleteFunc(t.replies, isIt)
		r.recount(rec.ThreadTS)
	}
}

func (r *room) recount(rootTS string) {
	root, replies := r.messages[rootTS], r.thread(rootTS).replies
	root.ReplyCount, root.LatestReply = len(replies), ""
	if len(replies) > 0 {
		root.LatestReply = replies[len(replies)-1].TS
	}
	r.feed.add(root)
}

// publish wakes whoever waits on the message's thread or channel.
func (s *Sim) publish(rec *record) {
	rec.room.thread(rec.Root()).feed.add(rec)
	rec.room.feed.add(rec)
	s.touch()
}

func (rec *record) snapshot() Message {
	m := rec.Message
	m.Channel = rec.room.ID
	return m
}

func snapshots(records []*record) []Message {
	messages := make([]Message, 0, len(records))
	for _, rec := range records {
		if !rec.deleted {
			messages = append(messages, rec.snapshot())
		}
	}
	return messages
}
