package session

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Trigger opens a session when a service posts in a channel, or on a schedule. The service
// is the requester, so one person is enough to approve. The first person to direct the agent
// there becomes the owner, and a requester as anywhere else.
type Trigger struct {
	Name string
	// Service is a name in the directory. A schedule's is a service with no account.
	Service string
	// Cron, as in crontab, makes it a schedule: at those times in the IANA time zone Zone, the
	// server opens the thread. See [Service.SyncSchedules].
	Cron, Zone string
	Channel    string
	// Match, if set, must be found in the post.
	Match *regexp.Regexp
	// Prompt is what the agent is told. The post itself is only quoted.
	Prompt string
	// Actions are all that exist while the service is the only requester.
	Actions []string
	PerHour int
}

func (s *Settings) trigger(name string) (Trigger, bool) {
	if i := slices.IndexFunc(s.Triggers, func(t Trigger) bool { return t.Name == name }); i >= 0 {
		return s.Triggers[i], true
	}
	return Trigger{}, false
}

// triggerHas reports whether a turn that only this trigger asked for has an action. A turn
// with no trigger has all of them, and one whose trigger has been removed has none.
func (s *Settings) triggerHas(name, action string) bool {
	t, _ := s.trigger(name)
	return name == "" || slices.Contains(t.Actions, action)
}

// soleTrigger returns t's trigger if its service is the only one of requesters.
func (t *thread) soleTrigger(requesters []identity.Person) string {
	if len(requesters) == 1 && requesters[0].Is(t.Requesters[0]) {
		return t.Trigger
	}
	return ""
}

var triggerHistories = store.Table[triggerHistory]("session.firings")

// A triggerHistory holds a trigger's last hour.
type triggerHistory struct {
	Trigger string      `json:"trigger"`
	Times   []time.Time `json:"times"`
	// Capped is set once people have been told that posts are being passed over.
	Capped bool `json:"capped,omitzero"`
}

func (f triggerHistory) Key() string      { return f.Trigger }
func (f triggerHistory) Lock() store.Lock { return store.Lock("trigger/" + f.Trigger) }

// lastHour returns what a trigger has fired within an hour of now. A clock that was set back
// leaves times that are still to come, and those must not count until then.
func lastHour(tx *store.Tx, trigger string, now time.Time) triggerHistory {
	f, _ := triggerHistories.Get(tx, trigger)
	f.Trigger, f.Times = trigger, slices.DeleteFunc(f.Times, func(at time.Time) bool { return now.Sub(at).Abs() >= time.Hour })
	return f
}

// planTrigger reports whether a program's post is a new one that a trigger names.
func (a *arrival) planTrigger(tx *store.Tx) bool {
	sender := a.settings.Directory.Identify(tx, a.Sender)
	i := slices.IndexFunc(a.settings.Triggers, func(t Trigger) bool {
		return sender.Service && t.Cron == "" && t.Service == sender.Person.Name && t.Channel == a.Channel && (t.Match == nil ||
			t.Match.MatchString(a.Text) || slices.ContainsFunc(a.Quotes, func(q Quote) bool { return t.Match.MatchString(q.Text) }))
	})
	if i < 0 || a.Reply {
		return false
	}
	a.trigger = a.settings.Triggers[i]
	a.locks = append(a.locks, triggerHistory{Trigger: a.trigger.Name}.Lock())
	return a.fresh || !a.thread.received(tx, a.ID)
}

func (s *Service) fire(tx *store.Tx, a *arrival) {
	t, trigger := &a.thread, a.trigger
	f := lastHour(tx, trigger.Name, tx.Now())

	var refusal string
	switch _, served := a.settings.assignment(a.Channel); {
	case !served:
		refusal = noAgent
	case t.owned():
		refusal = "A person has opened a session here already."
	case len(f.Times) >= trigger.PerHour:
		refusal = fmt.Sprintf("The trigger %s has reached its limit of %d an hour, so the agent has not seen this post and may not see the next. Mention me to start the agent here.", trigger.Name, trigger.PerHour)
		if !f.Capped {
			s.cfg.Door.Notify(tx, t.place(), refusal)
		}
		f.Capped = true
	}
	outcome := event.Triggered
	if refusal != "" {
		outcome, a.session = event.TriggerRefused, s.sessionForAside(tx, a.settings, t)
	} else {
		f.Times, f.Capped = append(f.Times, tx.Now()), false
		a.Text, a.Quotes = trigger.Prompt, append([]Quote{{Source: "the post that set this off", Person: trigger.Service, Text: a.Text}}, a.Quotes...)
		s.direct(tx, a)
		t.Trigger = trigger.Name
	}
	a.audit(tx, auditEntry{Event: outcome, Trigger: trigger.Name, Reason: refusal})
	receipts.Put(tx, receipt{Thread: t.ID, Message: a.ID, Session: a.session, Sender: a.Sender, Unused: refusal != ""})
	triggerHistories.Put(tx, f)
	threads.Put(tx, *t)
}
