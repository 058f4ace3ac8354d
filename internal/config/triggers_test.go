package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const weekly = `schedule: {cron: "0 9 * * MON", zone: Europe/Berlin}`

func withSchedule(t *testing.T, old, replacement string) string {
	text := edit(t, "actions:\n", "triggers:\n  weekly: {"+weekly+", channel: C0REVIEW, prompt: Look., actions: [get_ticket]}\nactions:\n")
	require.Contains(t, text, old)
	return strings.Replace(text, old, replacement, 1)
}

func TestMistakesInSchedulesAreNamed(t *testing.T) {
	for want, change := range map[string][2]string{
		"that day never comes":             {"0 9 * * MON", "0 9 30 2 *"},
		"leave out the seconds":            {"0 9 * * MON", "0 0 9 * * MON"},
		"@every names no time of day":      {"0 9 * * MON", "@every 1h"},
		"write minute, hour, day":          {"0 9 * * MON", "every Monday"},
		"a cron with a comma needs quotes": {`"0 9 * * MON"`, "0 9 * * MON,FRI"},
		"cron is missing":                  {`cron: "0 9 * * MON", `, ""},
		"triggers.weekly.schedule.cron":    {"0 9 * * MON", ""},
		"zone is missing":                  {", zone: Europe/Berlin", ""},
		"did you mean Europe/Berlin?":      {"Europe/Berlin", "europe/berlin"},
		`no time zone "Local"`:             {"Europe/Berlin", "Local"},
		"give the zone too":                {weekly, `schedule: "0 9 * * MON"`},
		"or give a `schedule`":             {weekly + ", ", ""},
		"from and schedule are both given": {weekly, weekly + ", from: lead1"},
		"a schedule has no post to match":  {weekly, weekly + ", match: FIRING"},
		"schedule:weekly, which is in":     {"people:\n", "people:\n  \"Schedule:weekly\": {slack: U0OTHER}\n"},
	} {
		problems := refuse(t, t.TempDir(), withSchedule(t, change[0], change[1]), env())
		assert.Len(t, problems, 1, want)
		assert.ErrorContains(t, problems, want)
	}
	assert.ErrorContains(t, refuse(t, t.TempDir(), withSchedule(t, weekly, "schedule: null"), env()), "cron is missing")
	assert.NotEmpty(t, load(t, t.TempDir(), withSchedule(t, "leads: [lead1", `leads: ["schedule:weekly", lead1`), env()).Strays, "it can hold no role")

	warnings := load(t, t.TempDir(), withSchedule(t, "0 9 * * MON", "* 9 * * MON"), env()).Warnings
	assert.ErrorContains(t, warnings, "it fires every minute of those hours")
}

func TestReplicasAgreeOnASchedulesTimes(t *testing.T) {
	dir := t.TempDir()
	digest := load(t, dir, withSchedule(t, "", ""), env()).Digest
	assert.NotEqual(t, digest, load(t, dir, withSchedule(t, "* MON", "* TUE"), env()).Digest)
	assert.NotEqual(t, digest, load(t, dir, withSchedule(t, "Berlin", "London"), env()).Digest)
}
