package approvals

import (
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// An approved request waits for its plan's not_before and for its rule's window. RunAt is when
// it may begin, and RunBy when that window closes. While it waits for people they are a forecast.

// A window is a [Window] as it is stored.
type window struct {
	Cron   string `json:"cron"`
	Zone   string `json:"zone"`
	Millis int64  `json:"milliseconds"`
}

func storedWindow(w *Window) window {
	if w == nil {
		return window{}
	}
	return window{w.Cron, w.Zone, w.For.Milliseconds()}
}

func (w window) isSet() bool { return w != window{} }

func (w window) data() policy.Window {
	return policy.Window{Cron: w.Cron, Zone: w.Zone, For: time.Duration(w.Millis) * time.Millisecond}
}

func (w window) view() *Window {
	if !w.isSet() {
		return nil
	}
	return new(Window(w.data()))
}

func (w window) isOpen(t time.Time) bool {
	if !w.isSet() {
		return true
	}
	opens, _, found := w.data().Next(t)
	return found && !opens.After(t)
}

// nextRun returns the first time from now on at which all of steps may run, and until when.
// closes is zero if none has a window.
func nextRun(steps []*record, now time.Time) (opens, closes time.Time, found bool) {
	var windows []policy.Window
	for _, step := range steps {
		if now = later(now, step.NotBefore); step.Window.isSet() {
			windows = union(windows, []policy.Window{step.Window.data()})
		}
	}
	if len(windows) == 0 {
		return now, closes, true
	}
	opens, closes, found = policy.CommonWindow(windows, now)
	return later(opens, now), closes, found
}

// schedule sets the times of steps that begin together. If there is no such time, they expire.
func schedule(steps []*record, now time.Time) {
	opens, closes, found := nextRun(steps, now)
	for _, step := range steps {
		switch {
		case !found:
			step.RunAt, step.RunBy = now, now
		case step.Window.isSet():
			step.RunAt, step.RunBy = opens, closes
		default:
			step.RunAt, step.RunBy = opens, time.Time{}
		}
	}
}

// scheduleAlone sets r's times without regard to other steps. It has none if it need not wait.
func (r *record) scheduleAlone(now time.Time) {
	if r.RunAt, r.RunBy = (time.Time{}), (time.Time{}); r.Window.isSet() || !r.NotBefore.IsZero() {
		schedule([]*record{r}, now)
	}
}

// followWindow applies an edit that has given r another window. An edit starts nothing, so an
// approved request never runs earlier than it would have.
func (s *Service) followWindow(tx *store.Tx, r *record, was window) {
	switch {
	case r.Window == was:
	case r.in(waiting):
		r.scheduleAlone(tx.Now())
	case r.Window.isSet():
		r.NotBefore = later(r.NotBefore, r.RunAt)
		s.move(tx, r, windowChanged, "")
	}
}

// announceWait publishes a request that has just been approved or let go. It first audits
// that the request waits for its time, if it does.
func (s *Service) announceWait(tx *store.Tx, r *record, what Event) {
	if r.in(scheduled) {
		audit(tx, r.entry(event.Scheduled))
	}
	s.publish(tx, r, what)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
