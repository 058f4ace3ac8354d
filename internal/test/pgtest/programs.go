package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// programs runs PostgreSQL's own commands.
type programs struct {
	bin string
	// PostgreSQL refuses to run as root. If we are root, it runs as this user.
	nobody *user.User
}

func findPrograms() (p programs, err error) {
	if p.bin, err = findBin(); err == nil && os.Geteuid() == 0 {
		p.nobody, err = user.Lookup("nobody")
	}
	return p, err
}

func findBin() (string, error) {
	path, err := exec.LookPath("initdb")
	if err != nil {
		// Debian keeps the server's programs off the PATH.
		installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // fails only on a bad pattern
		if len(installed) == 0 {
			return "", errors.New("pgtest: initdb is neither on the PATH nor in /usr/lib/postgresql; install PostgreSQL")
		}
		path = slices.Max(installed)
	}
	path, err = filepath.EvalSymlinks(path)
	return filepath.Dir(path), err
}

// own gives paths to the user that the server runs as.
func (p programs) own(paths ...string) error {
	if p.nobody == nil {
		return nil
	}
	uid, err := strconv.Atoi(p.nobody.Uid)
	if err != nil {
		return err
	}
	for _, path := range paths {
		err = errors.Join(err, os.Chown(path, uid, -1))
	}
	return err
}

func (p programs) commandLine(name string, args ...string) []string {
	return p.asOwner(append([]string{filepath.Join(p.bin, name)}, args...)...)
}

// asOwner makes a command line run as the user that the server runs as.
func (p programs) asOwner(line ...string) []string {
	if p.nobody != nil {
		return append([]string{"setpriv", "--reuid=" + p.nobody.Uid, "--regid=" + p.nobody.Gid, "--clear-groups"}, line...)
	}
	return line
}

// command leaves out the environment, whose PG variables describe other servers.
func command(dir string, line []string) *exec.Cmd {
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	return cmd
}

func (p programs) run(dir, name string, args ...string) error {
	if output, err := command(dir, p.commandLine(name, args...)).CombinedOutput(); err != nil {
		return fmt.Errorf("pgtest: %s: %w\n%s", name, err, output)
	}
	return nil
}

// reaperScript waits for the end of its input, which comes however this process
// ends. It then runs its arguments and removes the folder.
const reaperScript = `trap '' HUP INT QUIT TERM; dir=$1; shift; read -r _; "$@"; rm -rf -- "$dir"`

// startReaper sees to it that the cluster in dir is stopped and removed, by reap
// or else once this process is gone.
func (p programs) startReaper(dir string) (reap func() error, err error) {
	stop := p.commandLine("pg_ctl", "stop", "--pgdata=data", "--wait", "--mode=immediate")
	cmd := command(dir, append([]string{"sh", "-c", reaperScript, "pgtest", dir}, stop...))
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return sync.OnceValue(func() error { return errors.Join(lifeline.Close(), cmd.Wait()) }), nil
}
