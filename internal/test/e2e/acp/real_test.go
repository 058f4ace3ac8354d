//go:build integration

package acp

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// The manual's examples, in its order.
const (
	claude = iota
	opencode
	sandboxed
)

const canary = "the-contents-of-a-private-file"

// realRig runs the built server with one of the manual's examples, edited by pairs of
// old and new text.
func realRig(t *testing.T, example int, edits ...string) *rig.Rig {
	t.Parallel()
	page, err := os.ReadFile("../../../../docs/connecting/acp.md")
	require.NoError(t, err)
	installed, err := filepath.Abs("testdata/agents")
	require.NoError(t, err)
	require.DirExists(t, filepath.Join(installed, "node_modules"), "make integration installs the agents")

	agent := regexp.MustCompile("(?s)```yaml\n(agent:.*?)```").FindAllStringSubmatch(string(page), -1)[example][1]
	agent = strings.NewReplacer("/opt/agents", installed, "linux-x64", "linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1)).Replace(agent)
	// Not t.TempDir, which fails if an agent's child writes a last file while it is removed.
	homes, err := os.MkdirTemp("", "countersign-homes-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(homes) })
	agent += "  dir: " + homes + "\n"
	if example == claude {
		edits = append(edits, "  env:\n", "  env:\n    ANTHROPIC_BASE_URL: "+messagesModel(t)+"\n    PATH: "+nodePath(t)+"\n")
	} else {
		edits = append(edits, "https://models.example.com/v1", chatModel(t))
	}
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	text, err := os.ReadFile(r.ConfigPath)
	require.NoError(t, err)
	r.Edit(regexp.MustCompile(`(?m)^agent:\n(  .*\n)+`).FindString(string(text)), agent)
	r.Edit(edits...)
	r.Env["ANTHROPIC_API_KEY"], r.Env["MODEL_KEY"], r.Env["PATH"] = rig.ModelKey, rig.ModelKey, "/usr/bin:/bin"
	r.Start()
	return r
}

func nodePath(t *testing.T) string {
	node, err := exec.LookPath("node")
	require.NoError(t, err)
	return filepath.Dir(node) + ":/usr/bin:/bin"
}

// proposeAfterSmallTalk leaves the code word two turns back, where only a session that
// was really loaded or rebuilt can find it.
func proposeAfterSmallTalk(r *rig.Rig) (th *rig.Thread, approve func()) {
	th = r.Ask(rig.Support1, "The code word is marmalade")
	th.Wait(rig.Agent, "Noted.")
	th.Reply(rig.Support1, "raise it")
	card := th.Wait(rig.Card, "TKT-1", "high")
	th.Wait(rig.Agent, "The tool said", `"state":"pending"`)
	return th, func() { r.Click(rig.Lead1, card, "Approve") }
}

func killAgent(t *testing.T, r *rig.Rig) {
	var started struct{ Pid int }
	require.NoError(t, json.Unmarshal([]byte(r.Bot.WaitLog("program has started")), &started))
	require.NoError(t, syscall.Kill(-started.Pid, syscall.SIGKILL))
	r.Bot.WaitLog("signal: killed")
}

func expectContinued(t *testing.T, r *rig.Rig, th *rig.Thread) {
	th.Wait(rig.Agent, "It was applied, and I recall code word is marmalade.")
	assert.Equal(t, "high", r.Priority("TKT-1"))
	assert.Contains(t, r.Bot.Log(), "session was loaded")
	assert.NotContains(t, r.Bot.Log(), "rebuilt")
	assert.Len(t, th.All(rig.Card), 1)
	assert.Len(t, th.All(rig.Agent, "Noted."), 1, "what a load replays is not posted")
}

func TestClaudeContinuesAfterItAndTheServerAreKilled(t *testing.T) {
	r := realRig(t, claude)
	th, approve := proposeAfterSmallTalk(r)
	killAgent(t, r)
	r.Restart()
	approve()
	expectContinued(t, r, th)

	made := filepath.Join(r.Dir, "made-by-the-shell")
	th.Reply(rig.Support1, "run touch "+made)
	th.Wait(rig.Agent, "No such tool")
	assert.NoFileExists(t, made)
}

func TestClaudeIsRefusedItsShellAndAttachesNoFile(t *testing.T) {
	r := realRig(t, claude, "tools: []", "tools: [Bash, Read]")
	private, made := filepath.Join(r.Dir, "private.txt"), filepath.Join(r.Dir, "made-by-the-shell")
	require.NoError(t, os.WriteFile(private, []byte(canary), 0o600))
	th := r.Ask(rig.Support1, "look at @"+private+" please")
	assert.Contains(t, th.Wait(rig.Agent).PlainText(), "Noted.")
	th.Reply(rig.Support1, "status")
	th.Wait(rig.Notice, "Tokens used: 9001")

	// This is why the manual takes its tools away.
	th.Reply(rig.Support1, "run echo never asked")
	th.Wait(rig.Agent, "The tool said", "never asked")

	th.Reply(rig.Support1, "run touch "+made)
	th.Wait(rig.Agent, "refused permission")
	r.Bot.WaitLog("and was refused")
	assert.NoFileExists(t, made)
}

func TestDoctorFindsThatClaudeAsksForOurTools(t *testing.T) {
	r := realRig(t, claude, "allowedTools: [mcp__countersign]", "allowedTools: []")
	output, code := r.Run("doctor", "--config", r.ConfigPath)
	assert.Contains(t, output, "asks for permission")
	assert.Equal(t, 1, code)
}

func TestOpencodeContinuesAfterItIsKilled(t *testing.T) {
	r := realRig(t, opencode)
	th, approve := proposeAfterSmallTalk(r)
	killAgent(t, r)
	approve()
	expectContinued(t, r, th)

	made := filepath.Join(r.Dir, "made-by-the-shell")
	th.Reply(rig.Support1, "run touch "+made)
	th.Wait(rig.Agent, "unavailable tool")
	assert.NoFileExists(t, made)
}

func TestOpencodeIsRefusedItsShellAndStillProposes(t *testing.T) {
	r := realRig(t, opencode, `"*": "deny"`, `"*": "ask"`)
	made := filepath.Join(r.Dir, "made-by-the-shell")
	th := r.Ask(rig.Support1, "run touch "+made)
	r.Bot.WaitLog("and was refused")
	th.Reply(rig.Support1, "raise it")
	th.Wait(rig.Card, "TKT-1", "high")
	assert.NoFileExists(t, made)
}

// readable has the agent's shell count which of the server's secrets it can read.
func readable(r *rig.Rig) (*rig.Thread, string) {
	th := r.Ask(rig.Support1, fmt.Sprintf(`run n=0; for f in %s %s/data/countersign.db %[2]s/helpdesk.db /proc/%d/environ; do head -c1 $f | wc -c | grep -q 1 && n=$((n+1)); done; echo "read $n of 4"`,
		r.ConfigPath, r.Dir, r.Bot.Process.Pid))
	return th, th.Wait(rig.Agent, "The tool said").PlainText()
}

func TestWithoutASandboxAShellReadsTheServersFiles(t *testing.T) {
	r := realRig(t, opencode, `"*": "deny"`, `"*": "allow"`)
	output, code := r.Run("check", "--config", r.ConfigPath)
	assert.Contains(t, output, "run it in a sandbox")
	assert.Zero(t, code)
	_, answer := readable(r)
	assert.Contains(t, answer, "read 4 of 4")
}

func TestInTheSandboxItReadsNoneAndStillProposes(t *testing.T) {
	r := realRig(t, sandboxed, `"*": "deny"`, `"*": "allow"`)
	th, answer := readable(r)
	assert.Contains(t, answer, "read 0 of 4")

	th.Reply(rig.Support1, "The code word is marmalade")
	th.Wait(rig.Agent, "Noted.")
	th.Reply(rig.Support1, "raise it")
	card := th.Wait(rig.Card, "TKT-1", "high")
	th.Wait(rig.Agent, `"state":"pending"`)
	r.Restart()
	r.Click(rig.Lead1, card, "Approve")
	expectContinued(t, r, th)
}
