package crontab

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the machine may have none

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATimeOfDayComesOnceWhenTheClocksChange(t *testing.T) {
	const berlin, shown = "Europe/Berlin", "2 15:04-07"
	for name, c := range map[string]struct{ cron, zone, from, want string }{
		"a missing time":        {"30 2 * * *", berlin, "2027-03-27", "27 02:30+01, 28 03:00+02, 29 02:30+02"},
		"several missing times": {"0,30 2,3 * * SUN", berlin, "2027-03-27", "28 03:00+02, 28 03:30+02, 4 02:00+02"},
		"a doubled time":        {"30 2 * * *", berlin, "2027-10-30", "30 02:30+02, 31 02:30+02, 1 02:30+01"},
		"around a doubled hour": {"0,30 2,3 31 * *", berlin, "2027-10-30", "31 02:00+02, 31 02:30+02, 31 03:00+01, 31 03:30+01"},
		"hourly in spring":      {"30 * * * *", berlin, "2027-03-28", "28 01:30+01, 28 03:30+02, 28 04:30+02"},
		"hourly in autumn":      {"30 * * * *", berlin, "2027-10-31", "31 02:30+02, 31 02:30+01, 31 03:30+01"},
		"west of Greenwich":     {"30 1,2 * * SUN", "America/New_York", "2027-03-14", "14 01:30-05, 14 03:00-04, 21 01:30-04"},
		"a missing midnight":    {"@daily", "America/Santiago", "2026-09-05", "5 00:00-04, 6 01:00-03, 7 00:00-03"},
		"half an hour missing":  {"15 2 * * *", "Australia/Lord_Howe", "2027-10-01", "2 02:15+10, 3 02:30+11, 4 02:15+11"},
		"a whole day missing":   {"0 9 * * *", "Pacific/Apia", "2011-12-29", "29 09:00-10, 31 00:00+14, 31 09:00+14"},
		"leap days":             {"0 9 29 2 *", "UTC", "2027-01-01", "29 09:00+00, 29 09:00+00"},
	} {
		times, err := Parse(c.cron, c.zone)
		require.NoError(t, err, name)
		at, err := time.Parse(time.DateOnly, c.from)
		require.NoError(t, err, name)
		for i, want := range strings.Split(c.want, ", ") {
			next := times.Next(at)
			assert.Equal(t, want, next.In(times.zone).Format(shown), name)
			assert.Equal(t, next, times.Latest(next), name)
			for _, between := range []time.Time{at.Add(next.Sub(at) / 2), next.Add(-time.Nanosecond)} {
				assert.Equal(t, next, times.Next(between), name)
				if i > 0 {
					assert.Equal(t, at, times.Latest(between), name)
				}
			}
			at = next
		}
	}
}
