package crontab

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// ParseZone finds a time zone by its IANA name.
func ParseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err == nil && name != "Local" && name != "localtime" { // replicas must agree
		return zone, nil
	}
	capitalized := zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	for _, meant := range []string{strings.ReplaceAll(capitalized, " ", "_"), strings.ToUpper(name)} {
		if _, err := time.LoadLocation(meant); err == nil && meant != "Local" {
			return nil, fmt.Errorf("there is no time zone %.60q; did you mean %s?", name, meant)
		}
	}
	return nil, fmt.Errorf("there is no time zone %.60q; write one such as Europe/Berlin or UTC", name)
}

var zoneWord = regexp.MustCompile(`[a-z]+`)
