package config

import (
	"regexp"
	"slices"

	"github.com/countersign-dev/countersign/internal/crontab"
	"github.com/countersign-dev/countersign/session"
)

const (
	defaultPerHour = 10   // sessions that a trigger may open, unless per_hour is set
	mostPerHour    = 1000 // the highest per_hour
	// everyMinute is the default for a schedule, whose cron already says how often.
	everyMinute = 60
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
		if !entry.object("from", "schedule", "channel", "match", "prompt", "actions", "per_hour") {
			continue
		}
		t := session.Trigger{
			Name:    entry.key,
			Channel: entry.need("channel", "give the ID of the channel where the thread is to be").channel(),
			Prompt:  entry.need("prompt", "tell the agent what to do").text(),
			Actions: entry.need("actions", "list what the agent may propose, or write [] for nothing").names("action", actions),
		}
		if entry.has("schedule") {
			entry.oneOf("from", "schedule")
			l.readSchedule(entry, &t)
		} else {
			t.Service = entry.need("from", "name a service, which is an entry of people that has `bot`, or give a `schedule`").name("service in people", l.directory.services())
			t.Match, t.PerHour = entry.get("match").pattern(), entry.get("per_hour").count(defaultPerHour, mostPerHour)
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

// readSchedule reads what is particular to a trigger that has a schedule.
func (l *loader) readSchedule(entry *node, t *session.Trigger) {
	t.Service, t.PerHour = crontab.Requester(t.Name), entry.get("per_hour").count(everyMinute, mostPerHour)
	if _, taken := l.cfg.FindPerson(t.Service); taken {
		entry.fail("this schedule asks under the name %s, which is in people; rename one of them", t.Service)
	}
	if entry.has("match") {
		entry.get("match").fail("a schedule has no post to match; remove this key")
	}
	n := entry.get("schedule")
	if n.kind == scalar {
		n.reject("give the zone too, as in `schedule: {cron: \"0 9 * * MON\", zone: Europe/Berlin}`")
	}
	if !n.cronObject("cron", "zone") {
		return
	}
	t.Cron, t.Zone = readCron(n, "it fires", "it fires every minute of those hours")
	if _, err := crontab.ParseCron(t.Cron); err != nil && t.Cron != "" {
		n.get("cron").fail("%v", err)
	}
	if _, err := crontab.ParseZone(t.Zone); err != nil {
		n.get("zone").fail("%v", err)
	}
}

// scheduleRequesters returns the names under which the schedules ask.
func (c *Config) scheduleRequesters() (names []string) {
	for _, t := range c.Triggers {
		if t.Cron != "" {
			names = append(names, t.Service)
		}
	}
	return names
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
