package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// exampleIn waits for the answer to ordinary words, and returns its command.
func exampleIn(t *testing.T, thread *rig.Thread, texts ...string) string {
	t.Helper()
	answer := thread.Wait(rig.Agent, append(texts, "I stand in for a model")...).PlainText()
	match := regexp.MustCompile(`reply with:\s+(.+)`).FindStringSubmatch(answer)
	require.NotNil(t, match, answer)
	return match[1]
}

func TestOrdinaryWordsGetAnExampleThatWorks(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	for _, words := range []string{"hello, what can you do?", "refund the crushed box please"} {
		thread := r.Ask(rig.Support1, words)
		thread.Reply(rig.Support1, exampleIn(t, thread, "only samples"))
		thread.Wait(rig.Agent, "Box arrived crushed")
	}
}

func TestTheExampleIsAReadIfThereIsOneAndOtherwiseWarns(t *testing.T) {
	t.Parallel()
	const write = "actions:\n  close:\n    args: {id: {type: string, examples: [TKT-2]}}\n    rules: [{approve: {by: [leads]}}]\n" +
		"    run: {sql: {db: helpdesk, exec: \"UPDATE tickets SET note = 'closed' WHERE id = :id\"}}\n"
	r := rig.New(t, rig.Options{Edits: []string{"actions:\n", write}})
	assert.Equal(t, "get_ticket ticket_id=TKT-1", exampleIn(t, r.Ask(rig.Support1, "hello")))

	r = rig.New(t, rig.Options{Edits: []string{"actions:\n", write, "name: Helpdesk agent", "name: Helpdesk agent\n  actions: [close]"}})
	thread := r.Ask(rig.Support1, "hello")
	thread.Reply(rig.Support1, exampleIn(t, thread, "It asks for a real change."))
	thread.Wait(rig.Card, "close", "TKT-2")
}
