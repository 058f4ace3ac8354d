// Package crontab parses the cron expressions and time zones of windows and triggers. It also
// works out when a trigger fires.
package crontab

import (
	"cmp"
	"regexp"
	"time"

	"github.com/robfig/cron/v3"
)

// Times are those that a cron names in a zone.
//
// A time of day comes once on the days when daylight saving changes the clocks: when they
// skip it, at the end of the gap, and when they show it twice, at its first showing. A cron
// for every hour names no time of day, and keeps its pace.
type Times struct {
	cron cron.Schedule
	zone *time.Location
}

// Parse is [ParseCron] and [ParseZone].
func Parse(cronText, zoneName string) (Times, error) {
	spec, badCron := ParseCron(cronText)
	zone, badZone := ParseZone(zoneName)
	return Times{spec, zone}, cmp.Or(badCron, badZone)
}

// Next returns the first time after t, or zero if there is none within five years.
func (s Times) Next(t time.Time) time.Time {
	const allHours = 1<<24 - 1
	if spec, ok := s.cron.(*cron.SpecSchedule); ok && spec.Hour&allHours == allHours {
		return spec.Next(t.In(s.zone)).UTC()
	}
	for shown := s.cron.Next(t.UTC().Add(s.offset(t))); !shown.IsZero(); shown = s.cron.Next(shown) {
		if at := s.firstReaching(shown); at.After(t) {
			return at
		}
	}
	return time.Time{}
}

// Latest returns the last time that is not after t, or zero if there was none.
func (s Times) Latest(t time.Time) (latest time.Time) {
	const longestGap = 16 * 365 * 24 * time.Hour // twice the most from one 29 February to the next
	for back := time.Minute; latest.IsZero() && back < longestGap; back *= 2 {
		for at := s.Next(t.Add(-back)); !at.IsZero() && !at.After(t); at = s.Next(at) {
			latest = at
		}
	}
	return latest
}

// Format words t as the zone's clocks show it.
func (s Times) Format(t time.Time) string { return t.In(s.zone).Format("Mon 2 Jan 2006 15:04 MST") }

func (s Times) offset(t time.Time) time.Duration {
	_, seconds := t.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// firstReaching returns when the zone's clocks first reach a reading, which is written as UTC.
func (s Times) firstReaching(shown time.Time) time.Time {
	const day = 24 * time.Hour
	before, after := s.offset(shown.Add(-day)), s.offset(shown.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if at := shown.Add(-offset); s.offset(at) == offset {
			return at
		}
	}
	change, _ := shown.Add(-before).In(s.zone).ZoneBounds()
	return change.UTC()
}

var requesterName = regexp.MustCompile(`^schedule:\w+$`)

// Requester is the name under which a trigger with a schedule asks.
func Requester(trigger string) string { return "schedule:" + trigger }

// IsRequester reports whether name is from [Requester].
func IsRequester(name string) bool { return requesterName.MatchString(name) }
