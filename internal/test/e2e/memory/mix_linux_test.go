//go:build integration

package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestWorstCasesTogether(t *testing.T) {
	if rig.OnPostgres {
		t.Skip("the helpdesk is not in SQLite")
	}
	objects, objectCount := list(`{"a":1}`, answerSize) // near the most that is decoded
	texts, textCount := list(`"`+strings.Repeat("x", 1000)+`"`, answerSize)
	facts, _ := list(`{"a":1}`, 480_000)
	file := filepath.Join(t.TempDir(), "facts.json")
	require.NoError(t, os.WriteFile(file, []byte(facts), 0o600))

	actions := httpActions(answering(t, objects))
	for i := range 4 {
		actions += fmt.Sprintf(`  busy%d:
    rules: [{allow: true}]
    run: {http: {url: %q, method: GET, timeout: 10m}, select: %s}
`, i, answering(t, texts), countItems)
	}
	for i := range 2 {
		actions += fmt.Sprintf(`  facts%d:
    facts: {all: {exec: {command: [/bin/cat, %q], timeout: 2m}}}
    rules: [{when: size(facts.all) == 60000, allow: true}]
    run: {sql: {db: helpdesk, query: SELECT 1}}
`, i, file)
	}
	r := capped(t, rig.Options{}, actions)
	r.Exec("UPDATE tickets SET description = hex(zeroblob(32 << 20)) WHERE id = 'TKT-1'")
	rewrite := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	card := rewrite.Wait(rig.Card)

	waits := []func(){begin(t, r, 3, "read", rig.Agent, fmt.Sprint(`"items": `, objectCount))}
	for i := range 2 {
		waits = append(waits, begin(t, r, 2, fmt.Sprint("facts", i), rig.Agent, "was applied"))
	}
	for i := range 4 {
		waits = append(waits, begin(t, r, 5, fmt.Sprint("busy", i), rig.Agent, fmt.Sprint(`"items": `, textCount)))
	}
	r.Click(rig.Lead2, card, "Approve")
	for _, wait := range waits {
		wait()
	}
	// Unlike a container, the cap also counts what Go has handed back but keeps mapped. That
	// may leave SQLite too little, and then the write must fail cleanly.
	rewrite.Wait(rig.Agent, "set_priority was")
	applied := len(rewrite.All(rig.Agent, "was applied")) > 0
	t.Log("applied under the cap:", applied)
	assert.Equal(t, applied, r.Priority("TKT-1") == "high")

	// With room for that, it must work, and the resident set is still checked.
	setCap(t, r, memoryCap+144<<20)
	rewrite = r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=urgent")
	r.Click(rig.Lead2, rewrite.Wait(rig.Card), "Approve")
	rewrite.Wait(rig.Card, "Applied")
	assert.Equal(t, "urgent", r.Priority("TKT-1"))
}
