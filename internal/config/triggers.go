package config

import (
	"regexp"
	"slices"

	"github.com/countersign-dev/countersign/session"
)

const (
	defaultPerHour = 10
	mostPerHour    = 1000
)

var channelID = regexp.MustCompile(`^[CG][A-Z0-9]{2,31}$`)

// channel reads the ID of a public or private channel.
func (n *node) channel() string {
	id := n.text()
	if id != "" && !channelID.MatchString(id) {
		n.fail("%.40q is not a channel's ID, such as C0123456789; Slack shows the ID at the foot of the channel's details", n.written)
		return ""
	}
	return id
}

func (l *loader) readTriggers(n *node, actions []string) (triggers []session.Trigger) {
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		if !entry.object("from", "channel", "match", "prompt", "actions", "per_hour") {
			continue
		}
		t := session.Trigger{
			Name:    entry.key,
			Service: entry.need("from", "name a service: an entry of people that has `bot`").name("service in people", l.directory.services()),
			Channel: entry.need("channel", "give the ID of the channel where it posts").channel(),
			Match:   entry.get("match").pattern(),
			Prompt:  entry.need("prompt", "tell the agent what to do about such a post").text(),
			Actions: entry.need("actions", "list what the agent may propose, or write [] for nothing").names("action", actions),
			PerHour: entry.get("per_hour").count(defaultPerHour, mostPerHour),
		}
		if i := slices.IndexFunc(triggers, func(earlier session.Trigger) bool {
			return earlier.Service == t.Service && earlier.Channel == t.Channel && earlier.Match == nil
		}); i >= 0 {
			if earlier := n.get(triggers[i].Name); earlier.file == entry.file {
				entry.warn("this trigger never fires, because %s takes every post of that service there", earlier.key)
			} else {
				entry.fail("this trigger never fires, because %s, at %s, takes every post of that service there; give that one a `match`", earlier.key, earlier.place)
			}
		}
		triggers = append(triggers, t)
	}
	return triggers
}

// pattern reads a regular expression. It returns nil if there is none.
func (n *node) pattern() *regexp.Regexp {
	text := n.text()
	if text == "" {
		return nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		n.fail("%.60q is not a regular expression (RE2)", n.written)
	}
	return pattern
}
