// Package process starts the programs that an operator names.
//
// A program runs without a shell and sees none of the server's environment,
// which holds its credentials. It leads a process group of its own, so that it
// can be ended together with everything that it started. On Linux the program
// itself is also killed if the server dies.
//
// This is not a sandbox: the program has the server's user and files, and a
// descendant that moves to another process group is out of reach.
package process

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// minimalPath is the PATH of a program that was given none.
	minimalPath = "PATH=/usr/local/bin:/usr/bin:/bin"

	// grace is how long a group has between being asked to end and being
	// killed, and how long Wait waits for descendants to let go of its pipes.
	grace = 2 * time.Second
)

// Command prepares argv, which must not be empty, to run in dir with exactly
// env (NAME=value), plus a minimal PATH if env has none. A program named
// without a slash is looked for in the server's own PATH.
//
// When ctx ends the whole group gets SIGTERM, and whatever is left of it two
// seconds later gets SIGKILL. A command that was started must be waited for,
// and then given to [Reap].
func Command(ctx context.Context, argv []string, env []string, dir string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // the operator names the program
	cmd.Dir = dir
	cmd.Env = withPath(env)
	cmd.SysProcAttr = attributes()
	cmd.WaitDelay = grace
	cmd.Cancel = func() error { return terminate(cmd.Process.Pid) }
	return cmd
}

// Reap kills whatever is left of the command's group. Call it as soon as Wait
// returns: once a group is empty, its number may be given to another.
func Reap(cmd *exec.Cmd) {
	if cmd.Process != nil {
		_ = signal(cmd.Process.Pid, syscall.SIGKILL) // Usually nothing is left.
	}
}

func withPath(env []string) []string {
	if slices.ContainsFunc(env, func(v string) bool { return strings.HasPrefix(v, "PATH=") }) {
		return slices.Clone(env)
	}
	return append([]string{minimalPath}, env...)
}

// terminate returns when the group is empty or has been killed. It watches
// the group, rather than setting a timer, so as not to kill a later one that
// has the same number.
func terminate(group int) error {
	if err := signal(group, syscall.SIGTERM); err != nil {
		return err
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if signal(group, 0) != nil {
			return nil
		}
	}
	_ = signal(group, syscall.SIGKILL) // It may have ended just now.
	return nil
}

func signal(group int, sig syscall.Signal) error {
	err := syscall.Kill(-group, sig)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
