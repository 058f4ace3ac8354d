package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const longestWindow = 7 * 24 * time.Hour

// A Window is when approved requests may run: For so long after each time that Cron names.
type Window struct {
	Cron, Zone string
	For        time.Duration
}

func (w Window) location() (*time.Location, error) {
	zone, err := time.LoadLocation(w.Zone)
	if err == nil && w.Zone != "Local" && w.Zone != "localtime" { // replicas must agree
		return zone, nil
	}
	capitalized := zoneWord.ReplaceAllStringFunc(strings.ToLower(w.Zone), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	for _, meant := range []string{strings.ReplaceAll(capitalized, " ", "_"), strings.ToUpper(w.Zone)} {
		if _, err := time.LoadLocation(meant); err == nil && meant != "Local" {
			return nil, fmt.Errorf("there is no time zone %.60q; did you mean %s?", w.Zone, meant)
		}
	}
	return nil, fmt.Errorf("there is no time zone %.60q; write one such as Europe/Berlin or UTC", w.Zone)
}

var zoneWord = regexp.MustCompile(`[a-z]+`)

func (w Window) check(found *Flaws, path ...string) {
	_, err := parseCron(w.Cron)
	found.Add(err, append(path, "cron")...)
	_, err = w.location()
	found.Add(err, append(path, "zone")...)
	if w.For < time.Minute || w.For > longestWindow {
		found.Add(errors.New("a window stays open `for` between a minute and seven days"), append(path, "for")...)
	}
}

// Next returns the window that is open at t, or else the next one. It returns false if there is none.
func (w Window) Next(t time.Time) (opens, closes time.Time, found bool) {
	schedule, badCron := parseCron(w.Cron)
	zone, badZone := w.location()
	if cmp.Or(badCron, badZone) != nil {
		return opens, closes, false
	}
	opens = schedule.Next(t.Add(-w.For).In(zone))
	// Of several that are open, the last closes latest.
	for later := schedule.Next(opens); !opens.IsZero() && !later.IsZero() && !later.After(t); later = schedule.Next(later) {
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
