package session

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/crontab"
	"github.com/countersign-dev/countersign/store"
)

const (
	firingsAtOnce = 64 // a firing mostly waits on the chat system
	lateAfter     = time.Minute
)

var firings = store.Queue[firing]("session.firing")

// A firing posts a schedule's notice, and then starts the agent under it. In that order, the
// agent does nothing where people cannot see it.
type firing struct {
	ID      string `json:"id"`
	Trigger string `json:"trigger"`
	Service string `json:"service"`
	// Due is the first of the times that it stands for.
	Due time.Time `json:"due"`
	// Skipped is why the agent does not start, if it does not. The notice then says that.
	Skipped string `json:"skipped,omitempty"`
}

// beginFiring queues f, or skips it. The hourly limit counts by latest, the schedule's own time,
// so that a firing which is a moment late does not push out the one an hour after it.
func (s *Service) beginFiring(tx *store.Tx, settings *Settings, st *scheduleState, f firing, latest time.Time) {
	t, _ := settings.trigger(f.Trigger)
	history := lastHour(tx, t.Name, latest)
	switch _, served := settings.assignment(t.Channel); {
	case !served:
		f.Skipped = noAgent
	case slices.ContainsFunc(approvals.Pauses(tx), func(p approvals.Pause) bool { return p.Action == "" }):
		f.Skipped = "Every action is paused."
	case len(history.Times) >= t.PerHour:
		f.Skipped = fmt.Sprintf("It has reached its limit of %d an hour.", t.PerHour)
	default:
		st.Firing, history.Times = f.ID, append(history.Times, latest)
		triggerHistories.Put(tx, history)
	}
	if f.Skipped == "" || f.passOver(tx, st, f.Skipped) {
		firings.At(tx, tx.Now(), f)
	}
}

// passOver audits that f starts nothing, and reports whether that is news to people.
func (f firing) passOver(tx *store.Tx, st *scheduleState, why string) (news bool) {
	audit(tx, &thread{}, auditEntry{Event: event.TriggerRefused, Trigger: f.Trigger, Person: f.Service, Due: f.Due, Reason: why})
	news, st.Told = st.Told != why, why
	return news
}

func (f firing) notice(times crontab.Times, now time.Time) string {
	if f.Skipped != "" {
		return fmt.Sprintf("The schedule %s was due at %s, and is skipped. %s While that lasts, later times are skipped with no notice.", f.Trigger, times.Format(f.Due), f.Skipped)
	}
	news := strings.TrimSpace(fmt.Sprintf("The schedule %s was due at %s, and starts the agent in this thread. %s", f.Trigger, times.Format(f.Due), f.lateness(times, now)))
	return news + "\nWhoever directs the agent here becomes a requester, and cannot approve what it then proposes."
}

// lateness says that f is late. It is "" if f is on time.
func (f firing) lateness(times crontab.Times, now time.Time) string {
	switch latest := times.Latest(now); {
	case latest.After(f.Due):
		return fmt.Sprintf("This run is late, and replaces every run that was due up to %s.", times.Format(latest))
	case now.Sub(f.Due) >= lateAfter:
		return "This run is late."
	}
	return ""
}
