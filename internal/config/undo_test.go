package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	priorityDescription = "    description: Change a ticket's priority.\n"
	goodUndo            = "{action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}"
	handover            = "\n  deploy:\n    rules: [{allow: true}]\n    run: {caller: {audience: ci}}\n"
)

func withUndo(t *testing.T, undo string) string {
	return edit(t, priorityDescription, priorityDescription+"    undo: "+undo+"\n") + handover
}

func withUndoValue(t *testing.T, entry string) string {
	return withUndo(t, "\n      action: set_priority\n      within: 1h\n      args:\n        ticket_id: args.ticket_id\n        priority: facts.ticket.priority\n        "+entry)
}

func TestMistakesInAnUndoAreNamed(t *testing.T) {
	for want, text := range map[string]string{
		`no action "set_priorty"; did you mean "set_priority"?`: withUndo(t, "{action: set_priorty, within: 1h}"),
		"within is missing":                    withUndo(t, "{action: refund, args: {ticket_id: args.ticket_id, amount_cents: 1}}"),
		"refund also needs amount_cents":       withUndo(t, "{action: refund, within: 1h, args: {ticket_id: args.ticket_id}}"),
		`did you mean "amount_cents"?`:         withUndo(t, "{action: refund, within: 1h, args: {ticket_id: args.ticket_id, amount_cent: 1}}"),
		"amount_cents must be at least 1":      withUndo(t, "{action: refund, within: 1h, args: {ticket_id: args.ticket_id, amount_cents: 0}}"),
		"gives a string, and amount_cents":     withUndo(t, "{action: refund, within: 1h, args: {ticket_id: args.ticket_id, amount_cents: args.note}}"),
		"only reads":                           withUndo(t, "{action: get_ticket, within: 1h}"),
		"nothing would carry the undo out":     withUndo(t, "{action: deploy, within: 1h}"),
		"cannot offer an undo":                 reference + handover + "    undo: " + goodUndo,
		`as in '"Undone on request"'`:          withUndoValue(t, "note: Undone on request"),
		`as in '"undone"'`:                     withUndoValue(t, `note: "undone"`),
		`as in '"2026-11-12"'`:                 withUndoValue(t, "note: 2026-11-12"), // CEL would subtract
		`as in '"1.10"'`:                       withUndoValue(t, "note: 1.10"),
		"write args.priority":                  withUndoValue(t, "note: :priority"),
		"not a template":                       withUndoValue(t, `note: "{{.args.note}}"`),
		"one CEL expression in quotes":         withUndoValue(t, "note: [a, b]"),
		"there is no value":                    withUndoValue(t, "note:"),
		"facts.tiket is not defined":           withUndoValue(t, "note: facts.tiket.subject"),
		"undeclared reference to 'requesters'": withUndoValue(t, "note: requesters[0].name"),
	} {
		t.Run(want, func(t *testing.T) {
			problems := refuse(t, t.TempDir(), text, env())
			require.Len(t, problems, 1)
			assert.Contains(t, problems[0].Message, want)
		})
	}
}

func TestAnUndoChangesOnlyItsOwnPolicyVersion(t *testing.T) {
	dir := t.TempDir()
	before := load(t, dir, reference, env()).Actions
	for _, text := range []string{withUndoValue(t, `note: '"Undone"'`), withUndoValue(t, "note: string(result.rows)"), withUndo(t, goodUndo)} {
		cfg := load(t, dir, text, env())
		assert.Empty(t, cfg.Warnings)
		for i, action := range before {
			assert.Equal(t, action.Name() != "set_priority", action.Version() == cfg.Actions[i].Version())
		}
	}
	notAlone := load(t, dir, edit(t, priorityDescription, priorityDescription+"    alone: false\n"), env())
	assert.Equal(t, before[1].Version(), notAlone.Actions[1].Version())
}

func TestAnActionWithThePlanToolsNameIsWarnedOf(t *testing.T) {
	warnings := load(t, t.TempDir(), edit(t, "  get_ticket:", "  countersign_plan:"), env()).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "no agent can propose a plan")
}

func withWindow(t *testing.T, window string) string {
	return edit(t, lastRefundRule, "- approve:\n          by: [finance]\n          window: "+window)
}

func TestMistakesInAWindowAreNamed(t *testing.T) {
	for window, want := range map[string]string{
		`{cron: "0 0 22 * * SAT", zone: UTC, for: 4h}`:         "leave out the seconds",
		`{cron: "0 22 * *", zone: UTC, for: 4h}`:               "minute, hour, day, month and weekday",
		`{cron: "0 22 * * 8", zone: UTC, for: 4h}`:             "minute, hour, day, month and weekday",
		`{cron: "@every 2h", zone: UTC, for: 1h}`:              "names no time of day",
		`{cron: "0 0 30 2 *", zone: UTC, for: 4h}`:             "never comes",
		`{cron: "TZ=UTC 0 22 * * *", zone: UTC, for: 4h}`:      "in `zone`",
		`{cron: 0 22 * * SAT,SUN, zone: UTC, for: 4h}`:         "a comma needs quotes",
		"\n            cron: */15 * * * *":                     "needs quotes",
		"\n            cron: @daily":                           "needs quotes",
		`{cron: "@daily", for: 4h}`:                            "zone is missing",
		`{cron: "@daily", zone: america/new york, for: 4h}`:    "did you mean America/New_York?",
		`{cron: "@daily", zone: UTC+2, for: 4h}`:               "such as Europe/Berlin",
		`{cron: "@daily", zone: localtime, for: 4h}`:           "such as Europe/Berlin",
		`{cron: "@daily", zone: Europe/Berlin, for: 8d}`:       "seven days",
		`{cron: "0 22 * * 5-7/0", zone: Asia/Tokyo, for: 30m}`: "minute, hour, day, month and weekday",
	} {
		if problems := refuse(t, t.TempDir(), withWindow(t, window), env()); assert.Len(t, problems, 1, window) {
			assert.Contains(t, problems[0].Message, want, window)
		}
	}
}

func TestDoubtfulWindowsAreWarnedOf(t *testing.T) {
	for window, want := range map[string]string{
		`{cron: "0 22 1-7 * SAT", zone: UTC, for: 4h}`: "each day that is either",
		`{cron: "* 22 * * SAT", zone: UTC, for: 4h}`:   "again every minute",
		`{cron: "@daily", zone: EST, for: 4h}`:         "no daylight saving time",
		`{cron: "@daily", zone: Etc/GMT+2, for: 4h}`:   "sign in this name is reversed",
	} {
		if warnings := load(t, t.TempDir(), withWindow(t, window), env()).Warnings; assert.Len(t, warnings, 1, window) {
			assert.Contains(t, warnings[0].Message, want)
		}
	}
}
