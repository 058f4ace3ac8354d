package slacksim

import (
	"regexp"
	"slices"
	"strings"
)

var (
	markup   = regexp.MustCompile(`<([^<>|]+)(?:\|[^<>]*)?>`)
	bareName = regexp.MustCompile(`(?:^|[^\pL\pN])@([\w.-]*\w)`)
	// Slack links a bare domain as readily as a full URL.
	bareURL = regexp.MustCompile(`(?i)https?://[^\s<>]+|\b(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|app|co|ai|example)\b(?:/[^\s<>]*)?`)
)

// exposure is what a message sets off merely by being posted.
type exposure struct {
	pings  []string
	names  []string // bare @names, which ping if somebody answers to them
	links  []string
	images []string
}

// exposureOf reads the top-level text and the blocks as Slack would.
func exposureOf(call Call, blocks []node) exposure {
	var e exposure
	parse := call.Params.Get("parse")
	e.scan(call.Text, parse == "full" || call.flag("link_names"), parse != "none")
	for _, n := range walk(blocks) {
		switch n.Type {
		case "user":
			e.pings = append(e.pings, n.UserID)
		case "usergroup":
			e.pings = append(e.pings, n.GroupID)
		case "broadcast":
			e.pings = append(e.pings, "@"+n.Range)
		case "link":
			e.links = append(e.links, n.URL)
		case "image":
			e.images = append(e.images, n.ImageURL)
		case "markdown":
			e.scan(n.Text.Text, true, true)
		}
		for _, t := range n.texts() {
			if t.Type == "mrkdwn" {
				automatic := t.Verbatim == nil || !*t.Verbatim
				e.scan(t.Text, automatic, automatic)
			}
		}
	}
	return e
}

// scan reads mrkdwn. Explicit markup is always live; bare names and URLs are
// live only where the message left automatic parsing on.
func (e *exposure) scan(mrkdwn string, bareNames, bareURLs bool) {
	for _, match := range markup.FindAllStringSubmatch(mrkdwn, -1) {
		switch target := match[1]; {
		case target[0] == '@':
			e.pings = append(e.pings, target[1:])
		case strings.HasPrefix(target, "!subteam^"):
			e.pings = append(e.pings, strings.TrimPrefix(target, "!subteam^"))
		case target[0] == '!' && isBroadcast(target[1:]):
			e.pings = append(e.pings, "@"+target[1:])
		case strings.Contains(target, "://"):
			e.links = append(e.links, unescape(target))
		}
	}
	rest := markup.ReplaceAllString(mrkdwn, " ")
	if bareNames {
		for _, match := range bareName.FindAllStringSubmatch(rest, -1) {
			e.names = append(e.names, match[1])
		}
	}
	if bareURLs {
		e.links = append(e.links, bareURL.FindAllString(unescape(rest), -1)...)
	}
}

func isBroadcast(name string) bool { return name == "here" || name == "channel" || name == "everyone" }

// expose adds to m what its new content sets off.
func (s *Sim) expose(m *Message, e exposure, previews bool) {
	for _, n := range walk(m.blocks) {
		if n.Type == "user" {
			n.userName = s.users[n.UserID].Name
		}
	}
	m.Pings = union(m.Pings, e.pings)
	for _, name := range e.names {
		m.Pings = union(m.Pings, s.answeringTo(name))
	}
	if previews {
		m.Unfurls = union(m.Unfurls, e.links)
	}
	m.Unfurls = union(m.Unfurls, e.images)
}

func (s *Sim) answeringTo(name string) []string {
	if isBroadcast(name) {
		return []string{"@" + name}
	}
	var ids []string
	for _, u := range s.cfg.Users {
		if strings.EqualFold(u.Name, name) {
			ids = append(ids, u.ID)
		}
	}
	for _, g := range s.cfg.Groups {
		if strings.EqualFold(g.Handle, name) {
			ids = append(ids, g.ID)
		}
	}
	return ids
}

// union appends what is missing without writing to have, which snapshots share.
func union(have, more []string) []string {
	have = slices.Clip(have)
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}
