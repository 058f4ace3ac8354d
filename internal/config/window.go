package config

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

var windowKeys = []string{"cron", "zone", "for"}

// readRunWindow warns of what is valid and would open the window at times that were not meant.
func readRunWindow(n *node) *approvals.Window {
	// Inside { }, YAML ends the value at a comma, and takes the rest for a key with no value.
	if n.get("cron").plain && slices.ContainsFunc(n.children, func(c *node) bool { return c.kind == null && !slices.Contains(windowKeys, c.key) }) {
		n.reject("inside { }, a cron with a comma needs quotes around it")
	}
	if !n.given() || !n.object(windowKeys...) {
		return nil
	}
	cron := n.need("cron", "say when it opens, as in `cron: \"0 22 * * SAT\"`")
	zone := n.need("zone", "name the time zone, as in `zone: Europe/Berlin` or `zone: UTC`")
	w := &approvals.Window{Cron: cron.text(), Zone: zone.text(), For: n.need("for", "say how long it stays open, as in `for: 4h`").duration(0)}
	if fields := strings.Fields(w.Cron); len(fields) == 5 {
		every := func(field string) bool { return field == "*" || field == "?" }
		if !every(fields[2]) && !every(fields[4]) {
			cron.warn("with both a day and a weekday, the window opens on each day that is either; write * for one of them")
		}
		if every(fields[0]) && !every(fields[1]) {
			cron.warn("the window opens anew every minute of those hours, and `for` counts from the last; write 0 for the minute")
		}
	}
	switch {
	case slices.Contains([]string{"EST", "MST"}, w.Zone):
		zone.warn("this zone has no daylight saving time; name a city, as in America/New_York")
	case strings.HasPrefix(w.Zone, "Etc/GMT+"), strings.HasPrefix(w.Zone, "Etc/GMT-"):
		zone.warn("the sign in this name is reversed, so Etc/GMT+2 is two hours behind UTC; name a city, as in Europe/Berlin")
	}
	return w
}
