//go:build integration

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/process"
)

const giteaConfig = `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`

// A gitea is a real Gitea on loopback, in a folder of its own, with the administrator admin1.
type gitea struct {
	url, token string

	dir string
	// Gitea refuses to run as root. If we are root, it runs as this user.
	nobody *syscall.Credential
}

// startGitea fails if Gitea is not installed.
func startGitea(t *testing.T) *gitea {
	t.Helper()
	_, err := exec.LookPath("gitea")
	require.NoError(t, err, "install Gitea, as .ci/run does")
	g := &gitea{}
	g.dir, err = os.MkdirTemp("", "gitea") // another user could not enter t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(g.dir)) })

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	g.url = "http://" + free.Addr().String()
	config := filepath.Join(g.dir, "app.ini")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, giteaConfig, free.Addr().(*net.TCPAddr).Port), 0o600))
	if os.Geteuid() == 0 {
		g.giveToNobody(t, g.dir, config)
	}
	g.run(t, "migrate")
	g.run(t, "admin", "user", "create", "--admin", "--username=admin1", "--password=dummy-password", "--email=admin1@example.com", "--must-change-password=false")
	g.token = g.run(t, "admin", "user", "generate-access-token", "--username=admin1", "--raw", "--scopes=write:admin,write:organization,write:repository,read:user")
	require.NoError(t, free.Close())
	g.serve(t)
	return g
}

func (g *gitea) giveToNobody(t *testing.T, paths ...string) {
	nobody, err := user.Lookup("nobody")
	require.NoError(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	require.NoError(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	require.NoError(t, err)
	g.nobody = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	for _, path := range paths {
		require.NoError(t, os.Chown(path, uid, gid))
	}
}

func (g *gitea) command(ctx context.Context, args ...string) *exec.Cmd {
	argv := append([]string{"gitea", "--work-path", g.dir, "--config", filepath.Join(g.dir, "app.ini")}, args...)
	cmd := process.Command(ctx, argv, []string{"HOME=" + g.dir, "PATH=" + os.Getenv("PATH")}, g.dir)
	cmd.SysProcAttr.Credential = g.nobody
	return cmd
}

// run returns the last word that a command prints.
func (g *gitea) run(t *testing.T, args ...string) string {
	output, err := g.command(t.Context(), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	text := strings.TrimSpace(string(output))
	return text[strings.LastIndexAny(text, " \n")+1:]
}

// serve returns once Gitea answers. It is stopped when t ends.
func (g *gitea) serve(t *testing.T) {
	var log strings.Builder
	server := g.command(t.Context(), "web")
	server.Stdout, server.Stderr = &log, &log
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Wait() // it ends by a signal
		process.Reap(server)
		if t.Failed() {
			t.Logf("Gitea's log:\n%s", &log)
		}
	})
	require.Eventually(t, func() bool {
		answer, err := http.Get(g.url + "/api/healthz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	}, 2*time.Minute, 50*time.Millisecond, "Gitea did not start")
}

// call uses the API as admin1. It follows no redirect, so a repository that has moved gives 301.
func (g *gitea) call(t *testing.T, method, path, body string) (status int, answer string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, g.url+"/api/v1"+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + g.token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(data)
}

func (g *gitea) must(t *testing.T, method, path, body string) string {
	t.Helper()
	status, answer := g.call(t, method, path, body)
	require.Less(t, status, 300, "%s %s: %s", method, path, answer)
	return answer
}
