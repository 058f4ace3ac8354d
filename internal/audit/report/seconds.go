package report

import (
	"fmt"
	"time"
)

// Seconds is a time to decide.
type Seconds int

const (
	minute Seconds = 60
	hour           = 60 * minute
	day            = 24 * hour
)

var bandStarts = []Seconds{0, quick, 5 * minute, hour, 8 * hour, day}

// roundDown keeps no more than [Seconds.String] shows, so that a tally holds few different times.
func roundDown(d time.Duration) Seconds {
	s := Seconds(max(d, 0) / time.Second) // replicas' clocks differ
	switch {
	case s < minute:
		return s
	case s < 3*hour:
		return s - s%minute
	}
	return s - s%hour
}

func (s Seconds) String() string {
	both := func(large Seconds, largeName string, small Seconds, smallName string) string {
		if rest := s % large / small; rest > 0 {
			return fmt.Sprintf("%d %s %d %s", s/large, largeName, rest, smallName)
		}
		return fmt.Sprintf("%d %s", s/large, largeName)
	}
	switch {
	case s < minute:
		return fmt.Sprintf("%d s", s)
	case s < hour:
		return fmt.Sprintf("%d min", s/minute)
	case s < day:
		return both(hour, "h", minute, "min")
	}
	return both(day, "d", hour, "h")
}
