package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// atTerminal runs the program with a token, if any, and what is typed. Whatever it prints must be inert.
func atTerminal(t *testing.T, r *rig.Rig, secret, typed string, args ...string) (stdout, stderr string, ok bool) {
	t.Helper()
	cmd := r.Command(args...)
	if secret != "" {
		cmd.Env = append(cmd.Env, "COUNTERSIGN_TOKEN="+secret, "COUNTERSIGN_URL="+r.Bot.URL)
	}
	var out, errs strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(typed), &out, &errs
	err := cmd.Run()
	assert.False(t, strings.ContainsFunc(out.String()+errs.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), "%q %q", &out, &errs)
	return out.String(), errs.String(), err == nil
}

func printedJSON[T any](t *testing.T, r *rig.Rig, args ...string) (value T) {
	t.Helper()
	stdout, stderr, ok := atTerminal(t, r, "", "", append(args, "--json")...)
	require.True(t, ok, stderr)
	require.NoError(t, json.Unmarshal([]byte(stdout), &value))
	return value
}

func TestTheCommandLineReadsAndDecidesWhileTheServerRuns(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: rig.WithAPI()})
	agent := printedJSON[credential.Issued](t, r, "tokens", "create", "ci", "--owner", "support1", "--channel", rig.Channel, "--actions", "set_priority")
	const note = `\u001b[2J\u009b31m\u202eevil\r\n  ID: other`
	id := r.Call(agent.Secret, "POST /v1/requests",
		`{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high","note":"`+note+`"},"message":"`+note+`"}`).ID
	thread := r.OutsideThread(id)
	expect := func(secret, typed string, succeeds bool, text string, args ...string) {
		t.Helper()
		stdout, stderr, ok := atTerminal(t, r, secret, typed, args...)
		assert.Equal(t, succeeds, ok, stderr)
		assert.Contains(t, stdout+stderr, text)
	}

	expect("", "", true, "Change the priority of TKT-1", "requests", "list", "--state", "pending")
	shown := printedJSON[wire.Request](t, r, "requests", "show", id[20:])
	assert.Contains(t, string(shown.Arguments), `\u202eevil`)
	assert.Contains(t, shown.Card, "note: (written by the agent, unverified)\n    | ⟨U+001B⟩[2J")
	assert.NotContains(t, shown.Card, "\n  ID: other")
	assert.Equal(t, shown.Session, printedJSON[[]wire.Session](t, r, "sessions", "list", "--live")[0].ID)
	expect("", "", true, "The agent, in its own words:\n    | ⟨U+001B⟩", "sessions", "show", shown.Session)

	lead := r.PersonalToken(rig.Lead1)
	expect("", "yes\n", false, "this command needs a token", "requests", "approve", id)
	expect(agent.Secret, "yes\n", false, "An agent token never decides", "requests", "approve", id)
	expect(lead, "", false, "not approved", "requests", "approve", id)
	expect(lead, "", false, "and to give its grant", "requests", "approve", id, "--grant")
	expect(lead, "", false, `"" is not a request's ID`, "requests", "deny", "")
	assert.Equal(t, approvals.Pending, r.Call(agent.Secret, "GET /v1/requests/"+id, "").State)
	expect(lead, "yes\n", true, shown.Card+"\nType yes", "requests", "approve", id)
	thread.Wait(rig.Card, "Applied", "Approved by lead1")

	id = r.Call(agent.Secret, "POST /v1/requests", `{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"low"}}`).ID
	file := filepath.Join(r.Dir, "token")
	require.NoError(t, os.WriteFile(file, []byte(lead+"\n"), 0o600))
	expect("", "", false, "unencrypted", "requests", "list", "--token-file", file, "--url", "http://countersign.invalid")
	expect("", "", true, "now denied", "requests", "deny", id, "--reason", "not yet", "--token-file", file, "--url", r.Bot.URL)
	thread.Wait(rig.Card, "Denied by lead1", "not yet")

	expect("", "", false, `no action "nothing"`, "tokens", "create", "x", "--owner", "support1", "--channel", rig.Channel, "--actions", "nothing")
	expect("", "", false, "a role in sessions.start", "tokens", "create", "x", "--owner", "finance1", "--channel", rig.Channel, "--actions", "refund")
	expect("", "", false, "not a person", "tokens", "create", "x", "--owner", "nobody", "--channel", rig.Channel, "--actions", "refund")
	expect("", "", false, "over 4 KiB", "requests", "list", "--token-file", r.ConfigPath)
	expect("", "", false, "is a directory", "requests", "list", "--token-file", r.Dir)
	expect("", "", true, "is revoked", "tokens", "revoke", agent.Token.ID)
	assert.Equal(t, "token_revoked", r.Call(agent.Secret, "GET /v1/actions", "").Code())
	expect(agent.Secret, "", false, "token_revoked", "mcp")
	r.Bot.Kill()
	expect("", "", true, "personal  slack  lead1", "tokens", "list")
}

func TestARestoreRevivesNoToken(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: rig.WithAPI()})
	leaked := r.AgentToken("ci", "support1", "get_ticket")
	run := func(args ...string) {
		output, code := r.Run(args...)
		require.Zero(t, code, output)
	}
	run("store", "backup", "--out", "backup.db")
	run("tokens", "revoke", leaked.Token.ID)
	r.Bot.Kill()
	run("store", "restore", "--from", "backup.db", "--replace")
	r.Start()
	assert.Contains(t, string(r.Call(leaked.Secret, "GET /v1/actions", "").Body), "restored from a backup")
	assert.Empty(t, r.Call(r.AgentToken("ci", "support1", "get_ticket").Secret, "GET /v1/actions", "").Code())
}
