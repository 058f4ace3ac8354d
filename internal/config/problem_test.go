package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	note      = "{type: string, maxLength: 8000, optional: true}"
	condition = "facts.ticket == null"
	lookup    = "SELECT subject, priority FROM tickets WHERE id = :ticket_id"
)

// Each mistake gives one problem, on the last line of the new text.
func TestOneMistakeOneProblem(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"version: 1", "version: 2", "only `version: 1`"},
		{"admins:", "admin:", `did you mean "admins"?`},
		{"admins: [leads]", "admins: [leads]\nadmins: [support]", "given twice"},
		{"admins: [leads]", "admins: [laeds]", `did you mean "leads"?`},
		{"admins: [leads]", "admins: [lead1]", "there is no role"},
		{"admins: [leads]", "admins: leads, finance", "as a list"},
		{"admins: [leads]", "admins: {leads: true}", "expected a list"},
		{"${LISTEN:-127.0.0.1:8080}", "8080", "HOST:PORT"},
		{"${LISTEN:-127.0.0.1:8080}", "${LISTEN}", "LISTEN is not set"},
		{"${LISTEN:-127.0.0.1:8080}", "${LISTEN-:80}", "${NAME:-default}"},
		{"path: data/countersign.db", "path: ~/x.db", "${HOME}"},
		{"path: data/countersign.db", "path: x.db\n  postgres: postgres://127.0.0.1:1/x", "keep one"},
		{"https://slack.com/api/", "http://slack.invalid/api/", "use https"},
		{"${SLACK_BOT_TOKEN}", "${SLACK_APP_TOKEN}", "belongs in app_token"},
		{"${SLACK_SIGNING_SECRET}", "${SLACK_BOT_TOKEN}", "belongs in bot_token"},
		{"${SLACK_SIGNING_SECRET}", "$SLACK_SIGNING_SECRET", "write ${NAME}"},
		{"${SLACK_SIGNING_SECRET}", "${UNSET:-}", "secret is empty"},
		{"${SLACK_SIGNING_SECRET}", "x\n  app_token: y", "keep one"},
		{"${SLACK_SIGNING_SECRET}", "x\n  conversations: [channel]", `did you mean "channels"?`},
		{"${SLACK_SIGNING_SECRET}", "x\n  conversations: []", "would answer nowhere"},
		{"kind: commands", "kind: OpenAI", `did you mean "openai"?`},
		{"Helpdesk agent", "Countersign", "server's own notices"},

		{"U0LEAD2", "U0LEAD1ALT", `already used by "lead1"`},
		{"U0LEAD2", "U0LEAD2, email: SUPPORT1@example.com", `already used by "support1"`},
		{"U0LEAD2", "C0CHANNEL", "not a Slack account ID"},
		{"U0LEAD2", "[], email: lead2@example.com", "there is no account"},
		{"{slack: U0LEAD2}", "{email: lead2}", "not one e-mail address"},
		{"{slack: U0LEAD2}", "{}", "needs a slack account ID or an email"},
		{"{slack: U0LEAD2}", "U0LEAD2", "slack, email"},
		{"{slack: U0LEAD2}", "{slack: U0LEAD2}\n  Lead2: {slack: U0X1}", "already used"},
		{"{slack: U0LEAD2}", "{slack: U0LEAD2}\n  \"lead2\\u200b\": {slack: U0X1}", "invisible"},
		{"{slack: U0LEAD2}", "{slack: U0LEAD2}\n  " + strings.Repeat("x", 101) + ": {slack: U0X1}", "too long"},
		{"[finance1, finance2]", "[finance1, group:finance]", "starts with S"},
		{"[finance1, finance2]", "[finance1, group: S0123]", "no space"},
		{"24h", "24", "needs a unit"},
		{"24h", "-1h", "not a length of time"},
		{"24h", "1M", "not a length of time"},
		{"24h", "99999999999w", "at most"},
		{"72h", "0s", "more than zero"},
		{"sqlite: helpdesk.db", "sqlite: data/countersign.db", "own store"},
		{"sqlite: helpdesk.db", "postgres: mysql://127.0.0.1:1/x", "expected postgres://"},

		{"  refund:", "  Stop:", "is a control"},
		{"  refund:", "  re-fund:", "only letters"},
		{"  refund:", "  Get_Ticket:", "only in its capitals"},
		{note, note + "\n      in: {type: string}", "keyword in CEL"},
		{"maxLength", "maxlength", `did you mean "maxLength"?`},
		{"maxLength", "maximum", "would be ignored"},
		{note, "{maximum: 5}", "add `type: number`"},
		{note, "{type: array, items: {typ: string}}", `did you mean "type"?`},
		{note, "{type: string, format: e-mail}", `did you mean "email"?`},
		{note, "{type: string, required: false}", "optional: true"},
		{note, "{type: string, pattern: [a-z]}", "in quotes"},
		{note, "{type: string, pattern: '${UNSET:-}'}", "is empty"},
		{note, "{type: string, pattern: '('}", "not a valid JSON Schema"},
		{note, "{type: integer, maximum: 010}", "plain digits"},
		{note, "{type: integer, maximum: 9223372036854775808}", "cannot be kept exactly"},
		{note, "{type: integer, minimum: 2, default: 1}", "default does not fit"},
		{note, "{type: boolean, default: no}", "read as string"},
		{note, "{type: string, default: x, optional: false}", "always optional"},
		{note, "{enum: [1.9, 1.10]}", "text or a number"},
		{note, "{enum: [a, ~]}", "null means"},
		{note, "{$ref: other.json}", "unknown key"},
		{note, "string", "{type: string}"},
		{note, "{<<: {type: string}}", "merge keys"},

		{"allow: true", "allow: yes", "true or false"},
		{"allow: true", "allow: false", "deny: REASON"},
		{"allow: true", "allow:", "no value"},
		{"allow: true", "{allow: true, deny: No way.}", "exactly one"},
		{"There is no such ticket.", "false", "give the reason"},
		{"quorum: 2", "quorum: 0", "from 1"},
		{"quorum: 2", "quorum: 1.9", "whole number"},
		{"quorum: 2", "qourum: 2", `did you mean "quorum"?`},
		{"{by: [finance]}", "{by: []}", "needs a role"},
		{"{by: [finance]}", "", "by is missing"},
		{condition, "", "match everything"},
		{condition, "''", "is empty"},
		{condition, "${UNSET:-}", "is empty"},
		{condition, "! (" + condition + ")", "as a tag"},
		{condition, "!facts.ticket.open && true", "as a tag"},
		{condition, "facts.tiket == null", "facts.tiket is not defined"},
		{"when: " + condition, "wen: " + condition, `did you mean "when"?`},
		{"once_per: args.ticket_id", "once_per:", "no value"},
		{"once_per: args.ticket_id", "once_per: args.ticket", "not defined"},

		{`"{{.args.priority}}"`, "{{.args.priority}}", "needs quotes"},
		{`"{{.args.priority}}"`, "{{.args.priority}} now", "needs quotes"},
		{`"{{.args.priority}}"`, `"{{.args.note}}"`, "free text"},
		{"db: helpdesk", "db: helpdsk", `did you mean "helpdesk"?`},
		{lookup, "SELECT :ticket", ":ticket"},
		{lookup, lookup + "\n        grpc: {url: x}", "not supported by this version"},
		{"- INSERT INTO refunds", "- DELETE FROM refunds\n          - COMMIT --", "COMMIT"},
		{"order_id FROM tickets WHERE id = :ticket_id", "1\n        exec: DELETE FROM tickets", "keep one"},

		{"  idle_end", "\tidle_end", "not tabs"},
		{"version: 1", "version:\u00a01", "no-break space"},
		{"# The reference", "```yaml #", "pasted text"},
		{"admins: [leads]", "admins: [${A}]", "in quotes"},
		{"admins: [leads]", "admins: [leads", "not valid YAML"},
		{"admins: [leads]", "admins: &a [*a]", "contains itself"},
		{"Read one ticket.", "Read: one ticket.", "needs quotes"},
		{"Read one ticket.", "Read \x1b one.", "invisible"},
		{"Read one ticket.", "Caf\xe9", "as UTF-8"},
	} {
		t.Run(c.new, func(t *testing.T) {
			problems := refuse(t, t.TempDir(), edit(t, c.old, c.new), env())
			require.Len(t, problems, 1)
			assert.Contains(t, problems[0].Message, c.want)
			assert.Equal(t, lineOf(t, reference, c.old)+strings.Count(c.new, "\n"), problems[0].Line)
		})
	}
}

func TestEveryProblemInLineOrder(t *testing.T) {
	dir := t.TempDir()
	text := edit(t, "quorum: 2", "quorum: 0", "maxLength", "maxlength", condition, "1 +", "24h", "24", "version: 1", "version: 1\nadmin: x") + "---\nadmins: [support]\n"
	lines := strings.Split(refuse(t, dir, text, env()).Error(), "\n")
	require.Len(t, lines, 6)
	for i, part := range []string{"admin: x", "idle_end", "maxlength", "1 +", "quorum: 0", "---"} {
		prefix := fmt.Sprintf("%s:%d: ", filepath.Join(dir, "countersign.yaml"), lineOf(t, text, part))
		assert.True(t, strings.HasPrefix(lines[i], prefix), lines[i])
	}
}

func TestFilesThatAreNoConfiguration(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for text, want := range map[string]string{
		"": "empty", "# nothing\n": "empty", "- a": "key: value", "PK\x03\x04\x00": "UTF-8", "listen: :1": "version is missing", bomb: "too large",
	} {
		assert.ErrorContains(t, refuse(t, t.TempDir(), text, env()), want)
	}
}
