package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// poolerScript runs its arguments until the end of its input, which comes however this process ends.
const poolerScript = `"$@" 2>&1 & exec >/dev/null; read -r _; kill $!; wait`

// Pooled starts PgBouncer in front of s for as long as t lasts, and returns url as it is
// reached through that. Settings are lines such as "pool_mode = transaction".
func (s *Server) Pooled(t testing.TB, url string, settings ...string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer") // off the PATH of Debian's ordinary users
	}
	require.NoError(t, err, "install PgBouncer")
	address, err := freeAddress()
	require.NoError(t, err)

	name := filepath.Join(s.dir, fmt.Sprint("pgbouncer-", address.Port))
	config := fmt.Sprintf(`[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s.users
log_connections = 0
log_disconnections = 0
%s
`, s.address.IP, s.address.Port, address.IP, address.Port, name, strings.Join(settings, "\n"))
	require.NoError(t, os.WriteFile(name+".ini", []byte(config), 0o600))
	require.NoError(t, os.WriteFile(name+".users", fmt.Appendf(nil, "\"postgres\" %q\n", s.password), 0o600))
	require.NoError(t, s.programs.own(name+".ini", name+".users"))

	cmd := command(s.dir, append([]string{"sh", "-c", poolerScript, "pgtest"}, s.programs.asOwner(program, name+".ini")...))
	lifeline, err := cmd.StdinPipe()
	require.NoError(t, err)
	log, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = lifeline.Close(), cmd.Wait() }) // it ends by a signal

	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if said = append(said, lines.Text()); strings.Contains(lines.Text(), "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return strings.Replace(url, s.address.String(), address.String(), 1)
		}
	}
	t.Fatalf("pgtest: PgBouncer did not start:\n%s", strings.Join(said, "\n"))
	return ""
}
