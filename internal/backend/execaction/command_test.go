package execaction

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func script(t *testing.T, text string) *Command {
	argv := append(parse(t, "sh -c"), Segment{Words: []backend.Text{{{Literal: text}}}})
	env := backend.Settings{{Name: "KEY", Value: "dummy-key"}, {Name: "CLUSTER", Value: "production", Plain: true}}
	return &Command{Argv: argv, Env: env, Dir: t.TempDir(), Timeout: 30 * time.Second}
}

func run(t *testing.T, c *Command) (string, error) {
	result, err := c.Run(t.Context(), backendtest.Effect(approvals.Inputs{}))
	return string(result), err
}

func read(t *testing.T, c *Command) (string, error) {
	fact, err := c.Read(t.Context(), approvals.Inputs{})
	return string(fact), err
}

func TestOutputIsJSONOrText(t *testing.T) {
	t.Setenv("SERVER_SECRET", "dummy")
	for text, want := range map[string]string{
		`echo '{"id": 9007199254740993}'`:     `{"id":9007199254740993}`,
		`echo done; echo noise >&2`:           `"done"`,
		`echo '{"a":1,"a":2}'`:                `"{\"a\":1,\"a\":2}"`,
		`printf 'a\377'`:                      "\"a\uFFFD\"",
		`cat`:                                 `null`,
		`echo "$KEY $CLUSTER $SERVER_SECRET"`: `"[redacted] production "`,
		`echo "{\"key\":\"$KEY\"}"`:           `{"key":"[redacted]"}`,
	} {
		fact, err := read(t, script(t, text))
		require.NoError(t, err, text)
		assert.Equal(t, want, fact, text)
	}

	version := script(t, "echo 1.10")
	version.AsText = true
	fact, err := read(t, version)
	require.NoError(t, err)
	assert.Equal(t, `"1.10"`, fact)
}

func TestAWriteGetsItsInputItsFolderAndItsRequest(t *testing.T) {
	c := script(t, `cat > got; echo "$COUNTERSIGN_REQUEST"`)
	c.Stdin = func(approvals.Inputs) (string, error) { return "input", nil }
	result, err := run(t, c)
	require.NoError(t, err)
	assert.Equal(t, `"REQUEST1"`, result)
	got, err := os.ReadFile(filepath.Join(c.Dir, "got"))
	require.NoError(t, err)
	assert.Equal(t, "input", string(got))
}

func TestTooMuchOutputFailsAFactButNotAWrite(t *testing.T) {
	c := script(t, `yes 1234567 | head -c 3000000 && touch finished`)
	result, err := run(t, c)
	require.NoError(t, err)
	assert.Less(t, len(result), 64<<10)
	assert.Contains(t, result, "the rest is left out")
	assert.FileExists(t, filepath.Join(c.Dir, "finished"))

	_, err = read(t, c)
	backendtest.RequireFailure(t, err, "over 1 MiB")
}

func TestWhatAnExitProves(t *testing.T) {
	c := script(t, `echo "bad key $KEY" >&2; exit 3`)
	const said = `sh exited with status 3, after saying "bad key [redacted]"`
	c.FailedCodes, c.NullCodes = []int{2}, []int{2}
	_, err := run(t, c)
	backendtest.RequireUnknown(t, err, said)
	_, err = read(t, c)
	backendtest.RequireFailure(t, err, said)

	c.FailedCodes, c.NullCodes = []int{3}, []int{3}
	_, err = run(t, c)
	backendtest.RequireFailure(t, err, said)
	fact, err := read(t, c)
	require.NoError(t, err)
	assert.Equal(t, "null", fact)

	c.FailedCodes, c.ReadOnly = nil, true
	_, err = run(t, c)
	backendtest.RequireFailure(t, err, said)

	_, err = run(t, script(t, `kill -9 $$`))
	backendtest.RequireUnknown(t, err, "killed")
}

func TestACommandThatCannotStartHasFailed(t *testing.T) {
	missing := &Command{Argv: parse(t, "no-such-program"), Dir: t.TempDir(), Timeout: time.Minute}
	homeless := script(t, "true")
	require.NoError(t, homeless.Try(t.Context()))
	homeless.Dir = filepath.Join(homeless.Dir, "gone")
	for _, c := range []*Command{missing, homeless} {
		_, err := run(t, c)
		backendtest.RequireFailure(t, err, "could not be started")
		assert.Error(t, c.Try(t.Context()))
	}
}

func TestNothingRunsUnlessTheCheckPasses(t *testing.T) {
	c, refusal := script(t, "touch ran"), errors.New("policy says no")
	_, err := c.Run(t.Context(), approvals.Effect{Check: func(context.Context) (json.RawMessage, error) { return nil, refusal }})
	assert.Same(t, refusal, err)
	assert.NoFileExists(t, filepath.Join(c.Dir, "ran"))
}

// survivors returns a function that waits until no process has the pipe "alive" open.
func survivors(t *testing.T, c *Command) (awaitNone func()) {
	path := filepath.Join(c.Dir, "alive")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	ended := make(chan error, 1)
	go func() {
		pipe, err := os.Open(path)
		if err == nil {
			_, err = io.ReadAll(pipe)
			err = errors.Join(err, pipe.Close())
		}
		ended <- err
	}()
	return func() {
		select {
		case err := <-ended:
			require.NoError(t, err)
		case <-time.After(30 * time.Second):
			t.Fatal("a process is still alive")
		}
	}
}

func TestATimeoutEndsTheGroupAndProvesNothing(t *testing.T) {
	t.Parallel()
	c := script(t, `exec 3>alive; trap 'exit 3' TERM; (trap '' TERM; sleep 60) & wait`)
	c.Timeout, c.FailedCodes = 2*time.Second, []int{3}
	awaitNone := survivors(t, c)
	_, err := run(t, c)
	backendtest.RequireUnknown(t, err, "timeout of 2s")
	awaitNone()
}

func TestAChildLeftBehindIsEndedAndTheWriteStands(t *testing.T) {
	t.Parallel()
	c := script(t, `exec 3>alive; sleep 60 & echo done`)
	awaitNone := survivors(t, c)
	result, err := run(t, c)
	require.NoError(t, err)
	assert.Equal(t, `"done"`, result)
	awaitNone()
}
