package config_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/config"
)

// series joins n items, each made from format and its number.
func series(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ", ")
}

// This table lists the highest value that each key accepts.
func TestEachLimitLoadsAndOneMoreIsRefusedWithTheFigure(t *testing.T) {
	t.Parallel()
	const (
		session = "idle_end: 24h"
		terms   = "expires: 72h"
		agent   = "kind: commands"
		model   = "kind: openai\n  model: m\n  api_key: k\n  "
	)
	letters := func(n int) string { return strings.Repeat("a", n) }
	for name, c := range map[string]struct {
		old, new string // new has %s for the value
		most     int
		value    func(int) string
	}{
		"an action's name":       {"get_ticket:", "%s:", 64, letters},
		"a role's name":          {"  leads:", "  %s: [lead1]\n  leads:", 100, letters},
		"an agent's name":        {"Helpdesk agent", "%s", 40, letters},
		"the slash command":      {"  bot_token:", "  command: /%s\n  bot_token:", 31, letters},
		"a duration":             {session, "idle_end: %sd", 3650, strconv.Itoa},
		"max_pending":            {session, "max_pending: %s", 1000, strconv.Itoa},
		"max_proposals":          {session, "max_proposals: %s", 1_000_000, strconv.Itoa},
		"quorum":                 {terms, "quorum: %s", 100, strconv.Itoa},
		"send_to":                {terms, "send_to: [%s]", 10, func(n int) string { return series("C0ROOM%d", n) }},
		"remind":                 {terms, "remind: [%s]", 10, func(n int) string { return series("%dm", n) }},
		"grant.for":              {terms, "grant: {resource: args.ticket_id, times: 1, for: %sm}", 60, strconv.Itoa},
		"grant.times":            {terms, "grant: {resource: args.ticket_id, times: %s}", 1000, strconv.Itoa},
		"links":                  {"      fields:", "      links: {%s}\n      fields:", 5, func(n int) string { return series("L%d: 'https://example.com/'", n) }},
		"max_steps":              {agent, model + "max_steps: %s", 100, strconv.Itoa},
		"max_tokens_per_session": {agent, model + "max_tokens_per_session: %s", 1_000_000_000, strconv.Itoa},
		"max_processes":          {agent, "kind: acp\n  command: [a]\n  max_processes: %s", 256, strconv.Itoa},
		"calls_per_minute":       {"\nstore:", "\napi: {calls_per_minute: %s}\nstore:", 1_000_000, strconv.Itoa},
		"conversations_per_hour": {"\nstore:", "\napi: {conversations_per_hour: %s}\nstore:", 1000, strconv.Itoa},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(n int) string { return edit(t, c.old, fmt.Sprintf(c.new, c.value(n))) }
			load(t, t.TempDir(), with(c.most), env())
			problems := refuse(t, t.TempDir(), with(c.most+1), env())
			assert.Len(t, problems, 1)
			assert.Regexp(t, fmt.Sprintf(`\b%dd?\b|at most an hour`, c.most), problems[0].Message)
		})
	}
}

func TestAFileTooLargeOrTooDeepIsRefused(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x]\n"
	for i := range 7 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for text, want := range map[string]string{
		bomb: "too large or too deeply nested",
		"a: " + strings.Repeat("[", 41) + strings.Repeat("]", 41): "too large or too deeply nested",
		"#" + strings.Repeat(" ", 32<<20):                         "larger than 32 MiB",
	} {
		_, err := config.Load(write(t, t.TempDir(), "countersign.yaml", text), env())
		assert.ErrorContains(t, err, want)
	}
}
