package config

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

func readRunWindow(n *node) *approvals.Window {
	if !n.cronObject("cron", "zone", "for") {
		return nil
	}
	w := &approvals.Window{}
	w.Cron, w.Zone = readCron(n, "the window opens", "the window opens again every minute of those hours, and `for` counts from the last opening")
	w.For = n.need("for", "say how long it stays open, as in `for: 4h`").duration(0)
	return w
}

// cronObject is object for a mapping with a cron, and false if there is none.
func (n *node) cronObject(keys ...string) bool {
	// Inside { }, YAML ends the value at a comma, and takes the rest for a key with no value.
	if n.get("cron").plain && slices.ContainsFunc(n.children, func(c *node) bool { return c.kind == null && !slices.Contains(keys, c.key) }) {
		n.reject("inside { }, a cron with a comma needs quotes around it")
	}
	return n.given() && n.object(keys...)
}

// readCron warns of what is valid and names times that were not meant. happens is what
// happens at those times, and eachMinute what comes of a * for the minute.
func readCron(n *node, happens, eachMinute string) (cronText, zoneName string) {
	cron := n.need("cron", "say when "+happens+", as in `cron: \"0 22 * * SAT\"`")
	zone := n.need("zone", "name the time zone, as in `zone: Europe/Berlin` or `zone: UTC`")
	cronText, zoneName = cron.text(), zone.text()
	if fields := strings.Fields(cronText); len(fields) == 5 {
		every := func(field string) bool { return field == "*" || field == "?" }
		if !every(fields[2]) && !every(fields[4]) {
			cron.warn("with both a day and a weekday, %s on each day that is either; write * for one of them", happens)
		}
		if every(fields[0]) && !every(fields[1]) {
			cron.warn("%s; write 0 for the minute", eachMinute)
		}
	}
	switch {
	case slices.Contains([]string{"EST", "MST"}, zoneName):
		zone.warn("this zone has no daylight saving time; name a city, as in America/New_York")
	case strings.HasPrefix(zoneName, "Etc/GMT+"), strings.HasPrefix(zoneName, "Etc/GMT-"):
		zone.warn("the sign in this name is reversed, so Etc/GMT+2 is two hours behind UTC; name a city, as in Europe/Berlin")
	}
	return cronText, zoneName
}
