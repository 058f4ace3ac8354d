package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestPolicyCanSupposeOriginsAndLabels(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: []string{
		"\nactions:", "\nlabels: {salaries: {readers: [leads]}, health: {readers: [leads]}}\nactions:",
		"    rules:                           # CEL; the first match wins; no match denies\n", `    accepts: [salaries]
    rules:
      - {when: '"salaries" in thread.labels', deny: Not here.}
      - {when: 'origin.priority == "typed" && !thread.untrusted', allow: true}
`}})
	test := func(cases ...string) string {
		path := filepath.Join(r.Dir, "cases.yaml")
		require.NoError(t, os.WriteFile(path, []byte("cases:\n- {requester: support1, "+strings.Join(cases, "}\n- {requester: support1, ")+"}"), 0o600))
		output, _ := r.Run("policy", "test", "--config", r.ConfigPath, path)
		return output
	}
	const (
		raise = "action: set_priority, args: {ticket_id: TKT-1, priority: high}, facts: {ticket: {priority: low}}"
		typed = raise + ", origin: {priority: typed}"
	)
	assert.Contains(t, test(
		raise+", expect: approve",
		typed+", expect: allow",
		typed+", thread: {untrusted: true}, expect: approve",
		raise+", origin: {priority: typed, ticket_id: untrusted}, expect: approve",
		typed+", thread: {labels: [salaries]}, expect: deny",
		typed+", thread: {labels: [health]}, expect: invalid, reason: does not accept",
		"expect: approve, items: [{steps: [{"+typed+", expect: allow}, {"+raise+", expect: approve}]}]",
		"expect: approve, thread: {untrusted: true}, items: [{steps: [{"+typed+"}]}]",
	), "8 passed, 0 failed.")
	assert.Contains(t, test(raise+", origin: {priority: said}, expect: allow"), `the origin of priority cannot be "said"`)
	assert.Contains(t, test(raise+", origin: {to: typed}, expect: allow"), `there is no argument "to"`)
	assert.Contains(t, test(raise+", thread: {labels: [pay]}, expect: allow"), `there is no label "pay"`)

	for flags, want := range map[string]string{
		"--origin priority=typed":             "Verdict: allow (rule 2)",
		"--origin priority=typed --untrusted": "Verdict: approve",
		"--origin priority=untrusted":         "was not typed by support1",
		"--label salaries":                    "Verdict: deny (rule 1)",
		"--label pay":                         `"pay" is not in labels`,
	} {
		command := `policy explain set_priority --requester support1 --args {"ticket_id":"TKT-1","priority":"high"} ` + flags
		output, _ := r.Run(append(strings.Fields(command), "--config", r.ConfigPath)...)
		assert.Contains(t, output, want, flags)
	}
}
