package policy

import (
	"cmp"
	"errors"
	"time"

	"github.com/countersign-dev/countersign/internal/crontab"
)

const longestWindow = 7 * 24 * time.Hour

// A Window is when approved requests may run: For so long after each time that Cron names.
type Window struct {
	Cron, Zone string
	For        time.Duration
}

func (w Window) check(found *Flaws, path ...string) {
	_, err := crontab.ParseCron(w.Cron)
	found.Add(err, append(path, "cron")...)
	_, err = crontab.ParseZone(w.Zone)
	found.Add(err, append(path, "zone")...)
	if w.For < time.Minute || w.For > longestWindow {
		found.Add(errors.New("a window stays open `for` between a minute and seven days"), append(path, "for")...)
	}
}

// Next returns the window that is open at t, or else the next one. It returns false if there is none.
func (w Window) Next(t time.Time) (opens, closes time.Time, found bool) {
	cron, badCron := crontab.ParseCron(w.Cron)
	zone, badZone := crontab.ParseZone(w.Zone)
	if cmp.Or(badCron, badZone) != nil {
		return opens, closes, false
	}
	opens = cron.Next(t.Add(-w.For).In(zone))
	// Of several that are open, the last closes latest.
	for later := cron.Next(opens); !opens.IsZero() && !later.IsZero() && !later.After(t); later = cron.Next(later) {
		opens = later
	}
	return opens.UTC(), opens.Add(w.For).UTC(), !opens.IsZero()
}

// CommonWindow is [Window.Next] for the time when all of windows are open. It looks a year ahead.
func CommonWindow(windows []Window, t time.Time) (opens, closes time.Time, found bool) {
	const maxTries = 1000
	for try, from := 0, t; try < maxTries && from.Before(t.AddDate(1, 0, 1)); try, from = try+1, opens {
		closes = time.Time{}
		for _, w := range windows {
			start, end, found := w.Next(from)
			if !found {
				return opens, closes, false
			}
			if start.After(opens) {
				opens = start
			}
			if closes.IsZero() || end.Before(closes) {
				closes = end
			}
		}
		if opens.Before(closes) {
			return opens, closes, true
		}
	}
	return opens, closes, false
}
