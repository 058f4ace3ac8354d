package process_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/process"
)

// TestMain doubles as a server that starts a program and is then killed.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_PARENT") == "" {
		os.Exit(m.Run())
	}
	cmd := process.Command(context.Background(), []string{"sh", "-c", "echo ready; exec sleep 60"}, nil, "")
	cmd.Stdout = os.Stdout
	_ = cmd.Run()
}

// start waits for a first line. Then gone waits until no process holds the output.
func start(t *testing.T, cmd *exec.Cmd) (gone func() (rest string)) {
	ours, theirs, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, ours.Close()) })
	require.NoError(t, ours.SetDeadline(time.Now().Add(30*time.Second)))
	cmd.Stdout = theirs
	require.NoError(t, cmd.Start())
	require.NoError(t, theirs.Close())
	output := bufio.NewReader(ours)
	_, err = output.ReadString('\n')
	require.NoError(t, err)
	return func() string {
		rest, err := io.ReadAll(output)
		require.NoError(t, err, "a process is still alive")
		return string(rest)
	}
}

func TestAProgramSeesOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("SERVER_SECRET", "dummy")
	for want, env := range map[string][]string{
		"PATH=/usr/local/bin:/usr/bin:/bin\n": nil,
		"A=$B c\nPATH=/nowhere\n":             {"A=$B c", "PATH=/nowhere"},
	} {
		got, err := process.Command(t.Context(), []string{"env"}, env, "").Output()
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestTheWholeGroupIsAskedToEndAndThenKilled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const script = `trap 'echo asked; exit' TERM; (trap '' TERM; echo ready; exec sleep 60) & while :; do sleep 0.1; done`
	cmd := process.Command(ctx, []string{"sh", "-c", script}, nil, "")
	gone := start(t, cmd)
	cancel()
	require.Error(t, cmd.Wait())
	assert.Equal(t, "asked\n", gone())
}

func TestReapEndsWhatAProgramLeftBehind(t *testing.T) {
	t.Parallel()
	cmd := process.Command(t.Context(), []string{"sh", "-c", "sleep 60 & echo ready"}, nil, "")
	gone := start(t, cmd)
	require.NoError(t, cmd.Wait())
	process.Reap(cmd)
	gone()
}

func TestAProgramDiesWithTheServer(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can arrange this")
	}
	t.Parallel()
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	gone := start(t, parent)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	gone()
}

func TestLastWordsAreRedactedBeforeTheyAreCut(t *testing.T) {
	var tail process.Tail
	secret := strings.Repeat("s", 300)
	for _, text := range []string{strings.Repeat("noise\n", 10000), secret[:100], secret[100:], "\n\tis wrong\n"} {
		_, err := tail.Write([]byte(text))
		require.NoError(t, err)
	}
	words := tail.LastWords(strings.NewReplacer(secret, "X").Replace)
	assert.Regexp(t, `^….{180,} noise X is wrong$`, words)
	assert.Len(t, []rune(words), 201)
}
