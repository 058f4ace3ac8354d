package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
	"github.com/countersign-dev/countersign/internal/demo/slacksim/web"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A demoRun is the built binary's demo. Its environment names a temporary folder,
// which is also where it runs, and nothing else.
type demoRun struct {
	t      *testing.T
	ctx    context.Context
	cmd    *exec.Cmd
	stderr bytes.Buffer
	url    string
}

func newDemo(t *testing.T, args ...string) *demoRun {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	d := &demoRun{t: t, ctx: ctx, cmd: exec.CommandContext(ctx, rig.Binary(t), append([]string{"demo"}, args...)...)}
	d.cmd.Dir = t.TempDir()
	d.cmd.Env, d.cmd.Stderr = []string{"TMPDIR=" + d.cmd.Dir}, &d.stderr
	return d
}

func startDemo(t *testing.T, args ...string) *demoRun {
	t.Helper()
	return newDemo(t, append(args, "--listen", "127.0.0.1:0")...).start()
}

func (d *demoRun) start() *demoRun {
	t := d.t
	t.Helper()
	stdout, err := d.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, d.cmd.Start())
	t.Cleanup(func() { d.stop(syscall.SIGTERM) })
	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	d.url = regexp.MustCompile(`http://\S+`).FindString(greeting)
	require.NotEmpty(t, d.url, greeting)
	return d
}

// stop expects a clean exit that leaves no file behind.
func (d *demoRun) stop(signal os.Signal) {
	if d.cmd.ProcessState != nil {
		return
	}
	assert.NoError(d.t, d.cmd.Process.Signal(signal))
	assert.NoError(d.t, d.cmd.Wait())
	assert.NotRegexp(d.t, "level=ERROR|panic|DATA RACE", d.stderr.String())
	assert.Empty(d.t, d.files())
}

// refusal runs a demo that must not start, and returns what it says.
func (d *demoRun) refusal() string {
	d.t.Helper()
	require.EqualError(d.t, d.cmd.Run(), "exit status 1")
	assert.Empty(d.t, d.files())
	return d.stderr.String()
}

func (d *demoRun) files() []os.DirEntry {
	entries, err := os.ReadDir(d.cmd.Dir)
	require.NoError(d.t, err)
	return entries
}

func (d *demoRun) fetch(method, path, body string) string {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.ctx, method, d.url+path, strings.NewReader(body))
	require.NoError(d.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(d.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(d.t, err)
	require.Equal(d.t, http.StatusOK, response.StatusCode, string(answer))
	return string(answer)
}

// ask mentions the bot as the page would, and waits until the page would show answer.
func (d *demoRun) ask(account, text, answer string) {
	d.t.Helper()
	d.say(account, rig.Channel, "@countersign "+text, answer)
}

func (d *demoRun) say(account, channel, text, answer string) {
	d.t.Helper()
	d.fetch(http.MethodPost, "ui/say", fmt.Sprintf(`{"as": %q, "channel": %q, "text": %q}`, account, channel, text))
	var state struct{ Revision uint64 }
	for shown := ""; !strings.Contains(shown, answer); {
		shown = d.fetch(http.MethodGet, fmt.Sprintf("ui/state?as=%s&after=%d", account, state.Revision), "")
		require.NoError(d.t, json.Unmarshal([]byte(shown), &state))
	}
}

func TestDemoServesItsPageAndCleansUp(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			d := startDemo(t)
			assert.Contains(t, d.fetch(http.MethodGet, "", ""), "<title>Countersign demo</title>")
			assert.NotEmpty(t, d.fetch(http.MethodGet, "static/app.js", ""))
			d.ask(rig.Lead1, "set_priority ticket_id=TKT-1 priority=high", rig.Card)
			assert.Len(t, d.files(), 1, "its data is in a temporary folder")
			d.stop(signal)
		})
	}
}

func TestDemoRefusesAddressesThatItCannotUse(t *testing.T) {
	t.Parallel()
	// The port is ours throughout, so even a broken guard would expose nothing.
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = taken.Close() }()
	_, port, _ := strings.Cut(taken.Addr().String(), ":")

	for _, address := range []string{"0.0.0.0:" + port, "[::]:" + port, ":" + port, port} {
		assert.Contains(t, newDemo(t, "--listen", address).refusal(), "needs a loopback address", address)
	}
	assert.Regexp(t, port+".*address already in use; choose another port with --listen", newDemo(t, "--listen", taken.Addr().String()).refusal())
}

func TestDemoKeepsItsData(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "not yet made")
	first := startDemo(t, "--data", data)
	first.ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=1500", "was applied")
	first.ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000", "Waiting for approval")
	assert.Contains(t, newDemo(t, "--data", data, "--listen", "127.0.0.1:0").refusal(), "stop that one first")
	first.stop(syscall.SIGTERM)

	second := startDemo(t, "--data", data)
	assert.Contains(t, second.fetch(http.MethodGet, "ui/tables", ""), `"TKT-1","1500"`)
	second.ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=250000", "was not applied") // the first is still pending
	second.ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=1500", "refunded already")
	second.stop(syscall.SIGTERM)
	assert.NotContains(t, second.stderr.String(), "catch up", "it does not look for the first run's threads")
}

func TestDemoRunsAnotherConfiguration(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path, err := helpdesk.Install(dir)
	require.NoError(t, err)
	own := strings.NewReplacer("support2", "maria", "U0SUPPORT2", "U0MARIA", "get_ticket", "look_up",
		"slack:\n", "slack:\n  command: /desk\n", "people:\n", "people:\n  pager: {bot: B0PAGER}\n",
		"databases:\n", "triggers:\n  page: {from: pager, channel: C0PAGES, prompt: look_up ticket_id=TKT-1, actions: [look_up]}\ndatabases:\n",
	).Replace(string(helpdesk.Config))
	require.NoError(t, os.WriteFile(path, []byte(own), 0o600))

	d := startDemo(t, "--config", path)
	setup := d.fetch(http.MethodGet, "ui/setup", "")
	assert.Contains(t, setup, `"name":"maria"`)
	assert.Contains(t, setup, "@countersign look_up")
	d.ask("U0MARIA", "look_up ticket_id=TKT-2", "Wrong part delivered")
	d.say("B0PAGER", "C0PAGES", "Something is wrong", "Box arrived crushed")
	d.say("U0MARIA", "C0PAGES", "/desk help", "/desk approve ID")
	assert.NoDirExists(t, filepath.Join(dir, "data"), "the configuration's own store is left alone")
	d.stop(syscall.SIGTERM)

	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(own, "idle_end", "idle_ned", 1)), 0o600))
	assert.Regexp(t, `countersign\.yaml:\d+.*idle_ned`, newDemo(t, "--config", path, "--listen", "127.0.0.1:0").refusal())
}

func TestDemosTourMakesOneCardOfItsPlan(t *testing.T) {
	t.Parallel()
	d := startDemo(t)
	var setup struct{ Suggestions []web.Suggestion }
	require.NoError(t, json.Unmarshal([]byte(d.fetch(http.MethodGet, "ui/setup", "")), &setup))
	i := slices.IndexFunc(setup.Suggestions, func(s web.Suggestion) bool { return strings.HasPrefix(s.Text, "@countersign plan") })
	require.Positive(t, i)
	d.say(setup.Suggestions[i].As, rig.Channel, setup.Suggestions[i].Text, rig.Card)
	shown := d.fetch(http.MethodGet, "ui/state?as="+rig.Finance1, "")
	assert.Equal(t, 1, strings.Count(shown, `"text":"Approve"`))
	assert.Contains(t, shown, "$1,708.00")
}
