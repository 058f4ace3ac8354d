package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// runWell and runBadly run the program, and expect it to print texts.
func runWell(t *testing.T, r *rig.Rig, command string, texts ...string) string {
	t.Helper()
	return runExpecting(t, r, 0, command, texts)
}

func runBadly(t *testing.T, r *rig.Rig, command string, texts ...string) {
	t.Helper()
	runExpecting(t, r, 1, command, texts)
}

func runExpecting(t *testing.T, r *rig.Rig, want int, command string, texts []string) string {
	t.Helper()
	output, code := r.Run(strings.Fields(command)...)
	require.Equal(t, want, code, "%s: %s", command, output)
	for _, text := range texts {
		assert.Contains(t, output, text, command)
	}
	return output
}

func saveIn(t *testing.T, r *rig.Rig, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, name), []byte(text), 0o600))
}

func TestAnAuditorNeedsOnlyTheKeyAndACheckpoint(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=100").Wait(rig.Agent, "was applied")
	saveIn(t, r, "checkpoint.json", runWell(t, r, "audit checkpoint", `"seq":4`))
	r.Clock.Advance(15 * time.Minute)
	r.Bot.WaitLog(`"checkpoint":{"seq":4`)
	runWell(t, r, "keys rotate --revoke")
	saveIn(t, r, "audit.pub", runWell(t, r, "audit key", "BEGIN PUBLIC KEY"))
	runWell(t, r, "audit export --out audit.jsonl")
	runWell(t, r, "audit verify --key audit.pub --checkpoint checkpoint.json", "covers the first 4. Not covered: the last 1.")

	rows := runWell(t, r, "audit export --format csv --person support1 --action refund --since 2020-01-01", `"allowed"`, `"applied"`)
	assert.Equal(t, 3, strings.Count(rows, "\n"))
	assert.Equal(t, rows, runWell(t, r, "audit export --format csv --action refund --person "+rig.Support1))
	assert.Empty(t, runWell(t, r, "audit export --event refused,approved"))
	runWell(t, r, "audit export --person suport1", "lists nobody")
	runWell(t, r, "audit export --action refnud", "has no action")
	assert.Empty(t, runWell(t, r, "audit export --event denied"))
	runBadly(t, r, "audit export --event applied,denial", `no event "denial"`)
	runBadly(t, r, "audit export --request 7QC7AB", "whole ID")
	runBadly(t, r, "audit export --person=", "--person is empty")
	runBadly(t, r, "audit export --since yesterday", "neither a date")
	runBadly(t, r, "audit export --out countersign.yaml", "another kind of file")

	r.Bot.Stop()
	saveIn(t, r, "server.log", r.Bot.Log())
	export := runWell(t, r, "audit export")
	require.NoError(t, os.Remove(r.ConfigPath))
	runWell(t, r, "audit verify audit.jsonl --key audit.pub --checkpoint server.log", "5 records", "covers them all")
	runBadly(t, r, "audit verify audit.jsonl --key audit.pub", "must be given together")
	saveIn(t, r, "audit.jsonl", export[:strings.Index(export, `{"seq":4`)])
	runBadly(t, r, "audit verify audit.jsonl --key audit.pub --checkpoint checkpoint.json", "cut off: it ends at record 3")
	saveIn(t, r, "audit.jsonl", "")
	runBadly(t, r, "audit verify audit.jsonl", "nothing to verify")
}

func TestAConfiguredAuditKeyStaysOutOfTheStore(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	saveIn(t, r, "stored.pub", runWell(t, r, "audit key"))
	r.Bot.Stop()
	r.Edit("admins:", "audit: {signing_key: '${AUDIT_KEY}'}\nadmins:")
	runBadly(t, r, "audit checkpoint", "audit.signing_key has no value here")
	r.Env["AUDIT_KEY"] = "hunter2"
	runBadly(t, r, "check", "32 random bytes")

	r.Env["AUDIT_KEY"] = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("dummy-ke", 4)))
	r.Start()
	saveIn(t, r, "own.pub", runWell(t, r, "audit key"))
	saveIn(t, r, "checkpoint.json", runWell(t, r, "audit checkpoint"))
	runWell(t, r, "audit verify --key own.pub --checkpoint checkpoint.json")
	runBadly(t, r, "audit verify --key stored.pub --checkpoint checkpoint.json", "names the key")
	inStore := base64.StdEncoding.EncodeToString([]byte(`{"seed":"` + r.Env["AUDIT_KEY"] + `"}`))
	assert.NotContains(t, runWell(t, r, "store backup --out -"), inStore)
}
