//go:build integration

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

// mcpServersPath is a PATH with the npm servers on it.
func mcpServersPath(t *testing.T) string {
	bin, err := filepath.Abs("testdata/mcp/node_modules/.bin")
	require.NoError(t, err)
	require.DirExists(t, bin, "make integration installs these")
	return bin + string(os.PathListSeparator) + os.Getenv("PATH")
}

func TestFilesystemServerWriteApprovedAfterARestart(t *testing.T) {
	t.Parallel()
	notes := newWorkbench(t)
	r := httpExample(t, "filesystem-mcp.yaml", rig.Options{Binary: true}, "PATH="+mcpServersPath(t), "NOTES_DIR="+notes.dir)
	thread := r.Ask(rig.Support1, `write_note name=rota content="Ann is on call."`)
	card := thread.Wait(rig.Card, "Write the note rota", "Ann is on call.")
	require.NoFileExists(t, filepath.Join(notes.dir, "rota.md"))

	r.Restart()
	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "Ann is on call.", notes.read("rota.md"))
	r.Ask(rig.Support1, "read_note name=rota").Wait(rig.Agent, "was applied")
	r.Ask(rig.Support1, "read_note name=other").Wait(rig.Agent, "failed", "ENOENT")

	thread = r.Ask(rig.Support1, `write_note name=rota content="Bob is on call."`)
	card = thread.Wait(rig.Card, "Ann is on call.", "Bob is on call.")
	notes.write("rota.md", "Cy is on call.")
	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Stale")
	assert.Equal(t, "Cy is on call.", notes.read("rota.md"))
}

func TestImportOfTheFilesystemServer(t *testing.T) {
	t.Parallel()
	notes := newWorkbench(t)
	r := rig.New(t, rig.Options{Binary: true, Stopped: true, Edits: []string{
		"\nactions:\n", "\nmcp_servers:\n  files: {command: [mcp-server-filesystem, " + notes.dir + "], env: {PATH: {plain: '${PATH}'}}}\nactions:\n",
	}})
	r.Env["PATH"] = mcpServersPath(t)
	draft := importInto(t, r, "files")
	assert.Equal(t, 14, strings.Count(draft, "- approve: {by: [leads]}"))
	assert.NotContains(t, draft, "Left out")

	r.Start()
	thread := r.Ask(rig.Support1, `files_edit_file edits=[{"oldText":"Ann","newText":"Bob"}] path=`+notes.write("rota.md", "Ann is on call."))
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "Bob is on call.", notes.read("rota.md"))
}

func TestImportOfTheEverythingServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	r.Env["PATH"] = mcpServersPath(t)
	draft := importInto(t, r, "all", "--by", "finance", "--env", "PATH", "--", "mcp-server-everything", "stdio")
	assert.NotContains(t, draft, "Left out")
	// It offers these tools only to a client that grants what they need.
	assert.NotRegexp(t, "tool: .*(sampling|elicitation|roots)", draft)

	r.Edit("  all_get_env:\n", "  all_get_env:\n    card: {result: '{{.result}}'}\n")
	r.Start()
	thread := r.Ask(rig.Support1, "all_get_env")
	r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	assert.NotContains(t, thread.Wait(rig.Card, "Applied", "PATH").PlainText(), "SLACK")
}
