package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

const longPoll = 20 * time.Second

// setup is what never changes while the page is open.
type setup struct {
	Team        string            `json:"team"`
	Bot         string            `json:"bot"`
	Names       map[string]string `json:"names"` // by user or group ID
	People      []Person          `json:"people,omitempty"`
	Suggestions []Suggestion      `json:"suggestions,omitempty"`
	CanRestart  bool              `json:"canRestart"`
	CanAdvance  bool              `json:"canAdvance"`
	HasTables   bool              `json:"hasTables"`
	NoModel     bool              `json:"noModel"`

	FirstApproval *FirstApproval `json:"firstApproval,omitempty"`
}

// state is all that one person can see. A demo is small enough to send whole.
type state struct {
	Revision uint64          `json:"revision"`
	Channels []channel       `json:"channels"`
	Now      time.Time       `json:"now"`
	Home     json.RawMessage `json:"home,omitempty"` // its blocks
	Modal    *modal          `json:"modal,omitempty"`
}

type channel struct {
	ID       string        `json:"id"`
	Name     string        `json:"name"`
	Kind     slacksim.Kind `json:"kind"`
	Messages []message     `json:"messages"` // replies included, oldest first
}

type message struct {
	TS          string          `json:"ts"`
	Thread      string          `json:"thread,omitempty"`
	User        string          `json:"user"`
	App         bool            `json:"app,omitempty"`
	Text        string          `json:"text"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Attachments json.RawMessage `json:"attachments,omitempty"`
	EventType   string          `json:"eventType,omitempty"`
	Ephemeral   bool            `json:"ephemeral,omitempty"`
	Reactions   []string        `json:"reactions,omitempty"`
	Status      string          `json:"status,omitempty"` // the bot's, in this message's thread
}

type modal struct {
	ID     string          `json:"id"`
	Title  string          `json:"title"`
	Submit string          `json:"submit"`
	Close  string          `json:"close"`
	Blocks json.RawMessage `json:"blocks"`
}

func (p *page) serveSetup(w http.ResponseWriter, _ *http.Request) {
	cfg := p.sim.Config()
	names := map[string]string{cfg.BotUserID: cfg.BotName}
	for _, u := range cfg.Users {
		names[u.ID] = u.Name
	}
	for _, g := range cfg.Groups {
		names[g.ID] = g.Handle
	}
	for _, person := range p.opts.People {
		names[person.Account] = person.Name
	}
	writeJSON(w, http.StatusOK, setup{
		Team: cfg.TeamName, Bot: cfg.BotUserID, Names: names, People: p.opts.People,
		Suggestions: p.opts.Suggestions, CanRestart: p.opts.Restart != nil, HasTables: p.opts.Tables != nil,
		CanAdvance: p.opts.Advance != nil, NoModel: p.opts.NoModel, FirstApproval: p.opts.FirstApproval,
	})
}

// serveState answers once the workspace has moved on from the revision "after".
func (p *page) serveState(w http.ResponseWriter, r *http.Request) {
	account := r.FormValue("as")
	if !p.offers(account) {
		writeError(w, errNoSuchPerson)
		return
	}
	after, _ := strconv.ParseUint(r.FormValue("after"), 10, 64) // anything else means "now"
	ctx, cancel := context.WithTimeout(r.Context(), longPoll)
	defer cancel()
	revision, err := p.sim.Watch(ctx, after)
	if errors.Is(err, slacksim.ErrClosed) {
		writeError(w, &problem{http.StatusServiceUnavailable, "The demo has stopped."})
		return
	}

	home, _ := p.sim.Home(account)
	s := state{Revision: revision, Now: p.sim.Config().Now(), Home: home.Blocks, Channels: []channel{}}
	for _, c := range p.channelsOf(account) {
		view := channel{ID: c.ID, Name: c.Name, Kind: c.Kind, Messages: []message{}}
		for _, m := range p.messagesIn(c.ID, account) {
			view.Messages = append(view.Messages, message{
				TS: m.TS, Thread: m.ThreadTS, User: cmp.Or(m.User, m.BotID), App: m.BotID != "", Text: m.Text, Blocks: m.Blocks,
				EventType: m.Metadata.EventType, Ephemeral: m.VisibleTo != "", Reactions: m.Reactions,
				Status: p.sim.Status(c.ID, m.TS), Attachments: m.Attachments,
			})
		}
		s.Channels = append(s.Channels, view)
	}
	if m, ok := p.sim.Modal(account); ok {
		s.Modal = &modal{m.ID, m.Title, m.Submit, m.Close, m.Blocks}
	}
	writeJSON(w, http.StatusOK, s)
}

func (p *page) serveTables(w http.ResponseWriter, r *http.Request) {
	if p.opts.Tables == nil {
		http.NotFound(w, r)
		return
	}
	tables, err := p.opts.Tables(r.Context())
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, tables)
}

func (p *page) offers(account string) bool {
	return slices.ContainsFunc(p.opts.People, func(person Person) bool { return person.Account == account })
}

func (p *page) channelsOf(account string) []slacksim.Channel {
	return slices.DeleteFunc(p.sim.Channels(), func(c slacksim.Channel) bool {
		return c.Archived || (c.Kind != slacksim.Public && !slices.Contains(c.Members, account))
	})
}

func (p *page) messagesIn(channelID, account string) []slacksim.Message {
	var messages []slacksim.Message
	for _, m := range p.sim.History(channelID) {
		if m.ThreadTS == "" { // a broadcast reply comes with its thread
			messages = append(messages, p.sim.Thread(channelID, m.TS)...)
		}
	}
	for _, m := range p.sim.Ephemerals(account) {
		if m.Channel == channelID {
			messages = append(messages, m)
		}
	}
	slices.SortFunc(messages, func(a, b slacksim.Message) int { return strings.Compare(a.TS, b.TS) })
	return messages
}
