package crontab

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const cronAdvice = `write minute, hour, day, month and weekday, as in "0 22 * * SAT"`

var cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// ParseCron reads a schedule as crontab has it.
func ParseCron(text string) (cron.Schedule, error) {
	fields := strings.Fields(text)
	switch {
	case strings.Contains(text, "TZ="):
		return nil, errors.New("put the time zone in `zone`")
	case strings.HasPrefix(text, "@every"):
		return nil, errors.New("@every names no time of day; " + cronAdvice)
	case len(fields) > 5: // which of the two cannot be told
		return nil, fmt.Errorf("this has %d fields; leave out the seconds and the year, and put no space after a comma: %s", len(fields), cronAdvice)
	case len(fields) == 5:
		days := strings.Split(fields[4], ",")
		for i := range days {
			days[i] = withSundayFirst(days[i])
		}
		fields[4] = strings.Join(days, ",")
	}
	schedule, err := cronParser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%s (%.200s)", cronAdvice, err.Error())
	}
	if schedule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("that day never comes")
	}
	return schedule, nil
}

// weekday returns 0 to 7, or else -1.
func weekday(text string) int {
	if n := slices.Index([]string{"0", "1", "2", "3", "4", "5", "6", "7"}, text); n >= 0 {
		return n
	}
	return slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, strings.ToLower(text))
}

// withSundayFirst rewrites weekdays that end on Sunday, such as 7, 5-7 and SAT-SUN, for a
// parser whose week ends on Saturday. It leaves all else for that parser to read or refuse.
func withSundayFirst(days string) string {
	if days == "7" {
		return "0"
	}
	span, every, _ := strings.Cut(days, "/")
	from, to, _ := strings.Cut(span, "-")
	first, last := weekday(from), weekday(to)
	step, err := strconv.Atoi(cmp.Or(every, "1"))
	if endsOnSunday := last == 7 || last == 0 && first > 0; !endsOnSunday || first < 0 || err != nil || step < 1 || step > 7 {
		return days
	}
	var list []string
	for day := first; day <= 7; day += step {
		list = append(list, strconv.Itoa(day%7))
	}
	return strings.Join(list, ",")
}
