package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNothingMayNeedAResultThatIsSent(t *testing.T) {
	const query = "run: {sql: {db: helpdesk, exec: [DELETE FROM refunds]}}, "
	for keys, want := range map[string]string{
		query + `returns: {to: requester}, card: {result: "{{.result.key}}"}`:                                              "no card can show it",
		query + `returns: {to: thread, trusted: all}`:                                                                      "none of it can be trusted",
		query + `returns: {to: requester, trusted: [id]}`:                                                                  "none of it can be trusted",
		query + `returns: {to: thread}, undo: {action: refund, within: 1h, args: {ticket_id: result.id, amount_cents: 1}}`: "an undo cannot read it",
		`run: {caller: {audience: "https://deploy.example.com"}}, returns: {to: thread}`:                                   "it has no result to send",
	} {
		text := edit(t, "\nactions:", "\nactions:\n  new_key: {description: A key., rules: [{allow: true}], "+keys+"}")
		problems := refuse(t, t.TempDir(), text, env())
		assert.Len(t, problems, 1, keys)
		assert.ErrorContains(t, problems, want)
	}
}
