package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// digest hashes one line for each thing that bears on a decision, in an order that
// does not depend on the file's.
func (c *Config) digest() string {
	lines := []string{
		fmt.Sprintf("admins %q", sorted(c.Admins)),
		fmt.Sprintf("sessions %q %q %d", sorted(c.Sessions.Start), sorted(c.Sessions.Join), c.Sessions.IdleEnd),
		fmt.Sprint("limits ", c.Sessions.OnlyAskers, c.Sessions.MaxPending, c.Sessions.MaxProposals),
		fmt.Sprintf("retention %d %d", c.Retention.Transcripts, c.Retention.Requests),
	}
	lines = append(lines, c.consoleDigest()...)
	for _, agent := range c.Agents {
		lines = append(lines, agent.reach())
	}
	for _, p := range c.People {
		lines = append(lines, fmt.Sprintf("person %q %q %q", p.Name, sorted(p.Accounts), p.Email))
	}
	for name, role := range c.Roles {
		lines = append(lines, fmt.Sprintf("role %q %q %q", name, sorted(role.People), sorted(role.Groups)))
	}
	for name, readers := range c.Labels {
		lines = append(lines, fmt.Sprintf("label %q %q", name, sorted(readers)))
	}
	for _, t := range c.Triggers {
		lines = append(lines, fmt.Sprintf("trigger %q %q %q %q %q %q %d", t.Name, t.Service, t.Channel, t.Match, t.Prompt, sorted(t.Actions), t.PerHour))
		if t.Cron != "" {
			lines = append(lines, fmt.Sprintf("schedule %q %q %q", t.Name, t.Cron, t.Zone))
		}
	}
	for _, action := range c.Actions {
		lines = append(lines, fmt.Sprintf("action %q %q", action.Name(), action.Version()))
	}
	sum := sha256.Sum256([]byte(strings.Join(sorted(lines), "\n")))
	return hex.EncodeToString(sum[:16])
}

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }
