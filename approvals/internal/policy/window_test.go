package policy

import (
	"testing"
	"time"
	_ "time/tzdata" // the machine may have none

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWindowFollowsItsZonesClock(t *testing.T) {
	parse := func(text string) time.Time {
		at, err := time.Parse("2006-01-02 15:04", text)
		require.NoError(t, err)
		return at
	}
	// Berlin's clocks skip from 2:00 to 3:00 on 28 March 2027, and go back on 31 October.
	for name, c := range map[string]struct{ cron, from, opens string }{
		"in winter":             {"0 22 * * *", "2027-03-27 12:00", "2027-03-27 21:00"},
		"in summer":             {"0 22 * * *", "2027-03-28 12:00", "2027-03-28 20:00"},
		"as it opens":           {"0 22 * * *", "2027-03-27 21:00", "2027-03-27 21:00"},
		"just before it closes": {"0 22 * * *", "2027-03-27 21:29", "2027-03-27 21:00"},
		"as it closes":          {"0 22 * * *", "2027-03-27 21:30", "2027-03-28 20:00"},
		"a time that is missed": {"30 2 * * *", "2027-03-27 12:00", "2027-03-29 00:30"},
		"one that comes twice":  {"30 2 * * *", "2027-10-30 12:00", "2027-10-31 00:30"},
		"and its second time":   {"30 2 * * *", "2027-10-31 01:00", "2027-10-31 01:30"},
		"several that are open": {"*/10 * * * *", "2027-01-01 12:25", "2027-01-01 12:20"},
	} {
		opens, closes, found := Window{c.cron, "Europe/Berlin", 30 * time.Minute}.Next(parse(c.from))
		assert.True(t, found, name)
		assert.Equal(t, parse(c.opens), opens, name)
		assert.Equal(t, 30*time.Minute, closes.Sub(opens), name)
	}

	opens, closes, found := CommonWindow([]Window{{"0 22 * * SAT", "", 4 * time.Hour}, {"0 1 * * *", "", 3 * time.Hour}}, parse("2027-01-04 00:00"))
	assert.True(t, found)
	assert.Equal(t, []time.Time{parse("2027-01-10 01:00"), parse("2027-01-10 02:00")}, []time.Time{opens, closes})
}

func TestADescriptorKeepsToTheWindowsZone(t *testing.T) {
	opens, _, _ := Window{"@daily", "Asia/Tokyo", time.Hour}.Next(time.Date(2027, time.January, 3, 0, 0, 0, 0, time.UTC))
	assert.Equal(t, time.Date(2027, time.January, 3, 15, 0, 0, 0, time.UTC), opens)
}
