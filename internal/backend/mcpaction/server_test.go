package mcpaction

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestACallInFlightAtACrashIsUnknownAndTheServerComesBack(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		_, err := f.run(f.tool("crash"), `{}`)
		backendtest.RequireUnknown(t, err, "MCP server toolbox")
		_, err = f.run(f.tool("echo"), `{}`)
		require.NoError(t, err)
		assert.Equal(t, 1, f.count("crash"))
	})
}

func TestAServerLostDuringTheCheckIsNotCalled(t *testing.T) {
	for name, f := range map[string]*fixture{"stdio": onStdio(t, "plain"), "http": onHTTP(t, true)} {
		echo := f.tool("echo")
		_, err := echo.Run(t.Context(), approvals.Effect{Check: func(ctx context.Context) (json.RawMessage, error) {
			if f.web != nil {
				f.web.Close()
			} else {
				_, _ = f.run(f.tool("crash"), `{}`)
			}
			_, _ = echo.Schema().Read(ctx, approvals.Inputs{})
			return nil, nil
		}})
		assert.ErrorIs(t, err, approvals.ErrNotSent, name)
		assert.Zero(t, f.count("echo"), name)
	}
}

func TestOneProcessStartsOnFirstUseAndServesAll(t *testing.T) {
	t.Parallel()
	f := onStdio(t, "plain")
	assert.Zero(t, f.count("start"))
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			_, err := f.tool("echo").Run(t.Context(), backendtest.Effect(approvals.Inputs{}))
			assert.NoError(t, err)
		})
	}
	calls.Wait()
	f.server.Close()
	assert.Equal(t, []int{1, 20, 1}, []int{f.count("start"), f.count("echo"), f.count("stop")})
}

func TestACallAfterCloseWorksAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	f := onStdio(t, "plain")
	f.server.Close()
	_, err := f.run(f.tool("echo"), `{}`)
	require.NoError(t, err)
	require.Eventually(t, func() bool { return f.count("stop") == 1 }, 30*time.Second, 10*time.Millisecond)
	assert.Equal(t, 1, f.count("start"))
}

func TestAWriteThatIsClosedDuringItsCheckKeepsItsProcess(t *testing.T) {
	t.Parallel()
	f := onStdio(t, "plain")
	var closing sync.WaitGroup
	echo, effect := f.tool("echo"), backendtest.Effect(approvals.Inputs{})
	effect.Check = func(ctx context.Context) (json.RawMessage, error) {
		closing.Go(f.server.Close)
		f.awaitClose()
		return echo.Schema().Read(ctx, approvals.Inputs{})
	}
	_, err := echo.Run(t.Context(), effect)
	require.NoError(t, err)
	closing.Wait()
	assert.Equal(t, []int{1, 1}, []int{f.count("start"), f.count("echo")})
}

func (f *fixture) awaitClose() {
	require.Eventually(f.t, func() bool {
		f.server.turn <- struct{}{}
		defer func() { <-f.server.turn }()
		return f.server.closed
	}, 30*time.Second, time.Millisecond)
}

func TestCloseLetsACallFinish(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		var all sync.WaitGroup
		all.Go(func() {
			result, err := f.tool("wait").Run(t.Context(), backendtest.Effect(approvals.Inputs{}))
			assert.NoError(t, err)
			assert.Equal(t, `"waited"`, string(result))
		})
		require.Eventually(t, func() bool { return f.count("wait") == 1 }, 30*time.Second, 10*time.Millisecond)
		all.Go(f.server.Close)
		f.awaitClose()
		f.letGo()
		all.Wait()
	})
}

func TestAServerThatKeepsDyingIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := onStdio(t, "broken")
	err := f.tool("echo").Try(t.Context())
	backendtest.RequireUnknown(t, err, "cannot start with [redacted]")

	f.server.started, f.server.pause = time.Now().Add(-10*time.Second), 10*time.Second
	require.Error(t, f.tool("echo").Try(t.Context()))
	assert.Equal(t, 20*time.Second, f.server.pause)
	starts := f.count("start")
	err = f.tool("echo").Try(t.Context())
	assert.Regexp(t, `left alone for another .*cannot start with \[redacted\]`, err.Error())
	assert.Equal(t, starts, f.count("start"))
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	t.Parallel()
	server := NewServer(Endpoint{Name: "silent", Command: []string{"sleep", "60"}, Timeout: 100 * time.Millisecond})
	defer server.Close()
	_, err := server.Tools(t.Context())
	assert.ErrorContains(t, err, "did not start (context deadline exceeded)")
}

func TestAFrozenServerHoldsNobodyUpAndIsReplaced(t *testing.T) {
	t.Parallel()
	f := onStdio(t, "plain")
	fact, err := f.read(f.tool("pid"), `{}`)
	require.NoError(t, err)
	pid, err := strconv.Atoi(fact)
	require.NoError(t, err)

	echo := f.tool("echo")
	echo.Timeout = 200 * time.Millisecond
	effect := backendtest.Effect(backendtest.Inputs(t, `{"fills the pipe":"`+strings.Repeat("x", 200<<10)+`"}`))
	effect.Check = func(context.Context) (json.RawMessage, error) { return nil, syscall.Kill(pid, syscall.SIGSTOP) }
	_, err = echo.Run(t.Context(), effect)
	backendtest.RequireUnknown(t, err, "did not answer")

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorContains(t, echo.Try(ctx), "did not list its tools")
	require.NoError(t, echo.Try(t.Context()))
	f.server.Close()
	assert.Equal(t, 2, f.count("start"))
	assert.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
}

func TestNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	web := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer web.Close()
	f := (&fixture{t: t}).reach(Endpoint{URL: web.URL, Headers: backend.Settings{{Name: "X-Key", Value: key}}})
	assert.ErrorContains(t, f.tool("echo").Try(t.Context()), "Temporary Redirect")
	assert.False(t, reached.Load())
}
