package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Messages here quote a value as it was written, never as it was expanded: the
// variable may be a secret one.

// text reads a value that is not empty. It returns "" if n is absent or wrong.
func (n *node) text() string {
	text, ok := n.expanded(false)
	if text = strings.TrimSpace(text); ok && text == "" {
		n.reportMissing(false, "the value is empty; give one or remove the line")
	}
	return text
}

func (n *node) boolean(fallback bool) bool {
	switch strings.ToLower(n.text()) {
	case "true":
		return true
	case "false":
		return false
	case "":
	default:
		n.fail("write true or false, not %.40q", n.written)
	}
	return fallback
}

// count reads a whole number from 1 to most.
func (n *node) count(fallback, most int) int {
	text := n.text()
	if text == "" {
		return fallback
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > most || text != strconv.Itoa(number) {
		n.fail("write a whole number from 1 to %d, not %.40q", most, n.written)
		return fallback
	}
	return number
}

// path reads the name of a file and makes it absolute.
func (n *node) path() string {
	if text := n.pathText(); text != "" {
		return n.resolve(text)
	}
	return ""
}

func (n *node) pathText() string {
	switch text := n.text(); {
	case text == "":
	case strings.HasPrefix(text, "~"):
		n.fail("~ is not expanded; write ${HOME} or the whole path")
	case strings.Contains(text, "://"), strings.HasPrefix(text, "file:"), text == ":memory:":
		n.fail("expected the path of a file")
	default:
		return text
	}
	return ""
}

const (
	day         = 24 * time.Hour
	maxDuration = 3650 * day // the longest duration that any key accepts
)

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-zA-Z]+) *`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day,
	}
)

// duration reads a length of time above zero.
func (n *node) duration(fallback time.Duration) time.Duration {
	d := n.durationOrZero(fallback)
	if d == 0 && n.given() && !n.failed {
		n.fail("the time must be more than zero")
	}
	return d
}

func (n *node) durationOrZero(fallback time.Duration) time.Duration {
	text := n.text()
	switch text {
	case "":
		return fallback
	case "0":
		return 0
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		n.fail("%.40q needs a unit, as in 30m, 72h or 3d", n.written)
		return fallback
	}
	total, err := ParseDuration(text)
	if errors.Is(err, errTooLong) {
		n.fail("%v", err)
	} else if err != nil {
		n.fail("%.40q is %v", n.written, err)
	} else {
		return total
	}
	return fallback
}

var errTooLong = fmt.Errorf("the time must be at most %dd", maxDuration/day)

// ParseDuration reads a length of time as the configuration writes it. Its errors do not repeat text.
func ParseDuration(text string) (total time.Duration, _ error) {
	for text != "" {
		part := durationPart.FindStringSubmatch(text)
		if part == nil || durationUnits[part[2]] == 0 {
			return 0, errors.New("not a length of time; write it like 90s, 30m, 72h, 3d, 1w or 1d12h")
		}
		amount, err := strconv.ParseFloat(part[1], 64)
		if amount *= float64(durationUnits[part[2]]); err != nil || amount > float64(maxDuration-total) {
			return 0, errTooLong
		}
		total += time.Duration(amount)
		text = text[len(part[0]):]
	}
	return total, nil
}
