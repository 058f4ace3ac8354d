package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withLabel gives set_priority these keys, in a file that has the label salaries.
func withLabel(t *testing.T, keys string) string {
	return edit(t, priorityDescription, priorityDescription+"    "+keys+"\n", "\nactions:", "\nlabels:\n  salaries: {readers: [finance]}\nactions:")
}

func TestOnlyAnActionWithTheNewKeysChangesItsVersion(t *testing.T) {
	dir := t.TempDir()
	before := load(t, dir, reference, env()).Actions
	for _, keys := range []string{"label: salaries", "accepts: [salaries]", "returns: {trusted: all}", "returns: {trusted: [a.b]}", "returns: {to: thread}"} {
		cfg := load(t, dir, withLabel(t, keys), env())
		for i, action := range before {
			assert.Equal(t, action.Name() != "set_priority", action.Version() == cfg.Actions[i].Version(), keys)
		}
	}
}

const firstPriorityRule = "- when: facts.ticket == null"

func withFirstRule(t *testing.T, rules string) string {
	return edit(t, firstPriorityRule, rules+"\n      "+firstPriorityRule)
}

func TestMistakesInOriginsAndLabelsNameTheirCause(t *testing.T) {
	when := func(condition string) string { return withFirstRule(t, "- {when: '"+condition+"', deny: Not that.}") }
	for want, text := range map[string]string{
		"origin.to names no argument":      when(`origin.to == "typed"`),
		`an origin is never "untrustd"`:    when(`"untrustd" == origin.note`),
		`an origin is never "Typed"`:       when(`origin.note in ["trusted", "Typed"]`),
		"a thread has no label":            when(`thread.label == "x"`),
		"(bool, string)":                   when(`thread.untrusted == "true"`),
		"(string, bool)":                   when(`origin.note == true`),
		"must be true or false":            when(`thread.labels`),
		"undeclared reference to 'origin'": withLabel(t, "once_per: origin.note"),
		`there is no label "salary"`:       withLabel(t, "label: salary"),
		`there is no label "hr"`:           withLabel(t, "accepts: [salaries, hr]"),
		`there is no recipient "me"`:       withLabel(t, "returns: {to: me}"),
		"do not write [] or * for a list":  withLabel(t, `returns: {trusted: ["rows[].email"]}`),
		`there is no role "hr"`:            edit(t, "\nactions:", "\nlabels: {salaries: {readers: [hr]}}\nactions:"),
		"readers is missing":               edit(t, "\nactions:", "\nlabels: {salaries: {}}\nactions:"),
	} {
		problems := refuse(t, t.TempDir(), text, env())
		require.Len(t, problems, 1, want)
		assert.Contains(t, problems[0].Message, want)
	}
}

const undoByRefund = "    undo: {action: refund, within: 1h, args: {ticket_id: args.ticket_id, amount_cents: '1'}}\n"

func TestDoubtsAboutOriginsAndLabelsAreWarnings(t *testing.T) {
	labels := func(readers string, more ...string) string {
		return edit(t, append(more, priorityDescription, priorityDescription+"    label: salaries\n", "\nactions:", "\nlabels: {salaries: {readers: "+readers+"}}\nactions:")...)
	}
	for want, text := range map[string]string{
		"this label has no readers":           labels("[]"),
		"are not among them: lead1, lead2":    withLabel(t, "accepts: [salaries]"),
		"agent has tools of its own":          labels("[leads]", "kind: commands", "kind: acp\n  command: [sh]"),
		"and to no other channel":             labels("[leads]", "expires: 72h", "send_to: [C0APPROVALS]"),
		`never has the label "salaries" here`: withFirstRule(t, `- {when: '"salaries" in thread.labels', deny: Not that.}`),
		"by respelling":                       withFirstRule(t, `- {when: 'origin.note != "untrusted"', allow: true}`),
		"by respelling a":                     withFirstRule(t, `- {when: 'origin.note in ["typed", "agent"]', allow: true}`),
		"so Undo would always be refused":     labels("[leads]", priorityDescription, priorityDescription+undoByRefund),
		"by respelling a planted":             withFirstRule(t, `- {when: 'origin.note == "untrusted"', deny: Not that.}`+"\n      - allow: true"),
	} {
		assert.Contains(t, fmt.Sprint(load(t, t.TempDir(), text, env()).Warnings), want)
	}
	for _, text := range []string{
		labels("[support]"),
		labels("[leads]", "kind: commands", "kind: acp\n  command: [sh]\n  actions: [refund]"),
		withFirstRule(t, `- {when: 'origin.note == "untrusted" || thread.untrusted && size(thread.labels) > 0', deny: Not that.}`),
		// The first release let a rule use these names for itself.
		withFirstRule(t, `- {when: '[facts.ticket].exists(origin, origin.priority == "x") || [facts.ticket].exists(thread, thread.labels == "x")', deny: Not that.}`),
	} {
		for _, warning := range load(t, t.TempDir(), text, env()).Warnings {
			assert.Contains(t, warning.Message, "sandbox")
		}
	}
}

func TestALabelledWriteNeedsSomeoneToRecordAnUnknownOutcome(t *testing.T) {
	const write, read = "exec: [DELETE FROM refunds]", "query: SELECT 1"
	for _, c := range []struct {
		key, readers, rule, sql string
		warns                   bool
	}{
		{"label: pay", "finance", "allow: true", write, true},
		{"accepts: [pay]", "finance", "allow: true", write, true},
		{"label: pay", "finance", "approve: {by: [support]}", write, true},
		{"label: pay", "finance", "approve: {by: [finance]}", write, false},
		{"label: pay", "finance", "allow: true", read, false},
		{"label: pay", "leads", "allow: true", write, false}, // they are the admins
		{"label: pay", "hr", "allow: true", write, false},
	} {
		action := fmt.Sprintf("  pay: {description: Pay., %s, rules: [{when: 'channel == \"C1\"', deny: Not here.}, {%s}], run: {sql: {db: helpdesk, %s}}}\n", c.key, c.rule, c.sql)
		text := edit(t, "\nroles:\n", "\nroles:\n  hr: [group:S0HR]\n", "\nactions:\n", "\nlabels: {pay: {readers: ["+c.readers+"]}}\nactions:\n"+action)
		warnings := fmt.Sprint(load(t, t.TempDir(), text, env()).Warnings)
		assert.Equal(t, c.warns, strings.Contains(warnings, "nobody could record an unknown outcome"), c)
	}
}
