package crontab

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCronIsReadAsCrontabHasIt(t *testing.T) {
	sunday := time.Date(2027, time.January, 3, 23, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"0 22 * * 7":        "Sun",
		"0 22 * * 0":        "Sun",
		"0 22 * * 1,7":      "Mon Sun",
		"0 22 * * 5-7":      "Fri Sat Sun",
		"0  22 * * sat-Sun": "Sat Sun",
		"0 22 * * SUN-SUN":  "Sun",
		"0 22 * * 1-7/2":    "Mon Wed Fri Sun",
		"0 22 * * 2-7/2":    "Tue Thu Sat",
		"0 22 * * MON-WED":  "Mon Tue Wed",
		"0 22 * * 0-7":      "Mon Tue Wed Thu Fri Sat Sun",
		"@daily":            "Mon Tue Wed Thu Fri Sat Sun",
		"@weekly":           "Sun",
	} {
		schedule, err := ParseCron(text)
		require.NoError(t, err, text)
		var days []string
		for at := schedule.Next(sunday); at.Before(sunday.AddDate(0, 0, 7)); at = schedule.Next(at) {
			days = append(days, at.Format("Mon"))
		}
		assert.Equal(t, want, strings.Join(days, " "), text)
	}
}
