package execaction

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/internal/process"
)

// An exitError is from a program that ended by itself, with a status other than 0.
type exitError struct {
	code int
	text string
}

func (e *exitError) Error() string { return e.text }

// read is run for a command that changes nothing, of which any number may run at once. If
// there is no room for its output, that is dropped, and it runs again when there is. To stop
// reading would not do: what is left in the pipe is lost soon after the program exits.
func (c *Command) read(ctx context.Context, call invocation) (backend.Output, error) {
	stdout := c.counted(ctx)
	output, err := c.run(ctx, call, stdout)
	if err != nil || !stdout.dropped {
		return output, err
	}
	if err := memory.Answer(ctx).Grow(ctx, c.memoryOwner(), backend.MaxOutput); err != nil {
		return backend.Output{}, err
	}
	return c.run(ctx, call, &head{})
}

// write is run for a command that may neither run twice nor be held up halfway. If there is
// no room for its output, it says so in place of that.
func (c *Command) write(ctx context.Context, call invocation) (backend.Output, error) {
	stdout := c.counted(ctx)
	output, err := c.run(ctx, call, stdout)
	if stdout.dropped {
		output.Text = "[the output is left out: " + memory.ErrNoRoom.Error() + "]"
	}
	return output, err
}

func (c *Command) counted(ctx context.Context) *head {
	hold, owner := memory.Answer(ctx), c.memoryOwner()
	return &head{fits: func(size int) bool { return hold.TryGrow(owner, size) }}
}

func (c *Command) memoryOwner() string { return "exec " + c.program() }

// run returns a Failure only if the program never started.
func (c *Command) run(parent context.Context, call invocation, stdout *head) (backend.Output, error) {
	ctx, cancel := context.WithTimeout(parent, c.Timeout)
	defer cancel()
	var (
		stderr  process.Tail
		secrets = c.Env.Secrets()
		name    = filepath.Base(call.argv[0])
	)
	cmd := process.Command(ctx, call.argv, call.env, c.Dir)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if call.stdin != "" {
		cmd.Stdin = strings.NewReader(call.stdin)
	}
	if err := cmd.Start(); err != nil && parent.Err() != nil {
		return backend.Output{}, approvals.ErrNotSent
	} else if err != nil {
		return backend.Output{}, failure(fmt.Errorf("%s could not be started: %w", name, err))
	}
	err := cmd.Wait()
	process.Reap(cmd)

	said := stderr.LastWords(secrets.Redact)
	if said != "" {
		said = fmt.Sprintf(", after saying %q", said)
	}
	switch code := cmd.ProcessState.ExitCode(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // it left a child holding its output
		return backend.Output{Text: stdout.kept.String(), AsText: c.AsText, Secrets: secrets}, nil
	case parent.Err() != nil:
		return backend.Output{}, fmt.Errorf("%s was interrupted: %w", name, parent.Err())
	case ctx.Err() != nil: // whatever status it chose on being told to end
		return backend.Output{}, fmt.Errorf("%s was ended at its timeout of %s%s", name, c.Timeout, said)
	case code > 0:
		return backend.Output{}, &exitError{code, fmt.Sprintf("%s exited with status %d%s", name, code, said)}
	}
	return backend.Output{}, fmt.Errorf("%s ended with %w%s", name, err, said)
}

// A head keeps one byte more than is allowed, to show that there was too much. It takes
// the rest too, since a write must not die of a broken pipe halfway through.
type head struct {
	kept    strings.Builder
	fits    func(size int) bool // if set, all is dropped once it says no
	dropped bool
}

func (h *head) Write(p []byte) (int, error) {
	part := p[:min(len(p), backend.MaxOutput+1-h.kept.Len())]
	if h.dropped = h.dropped || h.fits != nil && !h.fits(h.kept.Len()+len(part)); h.dropped {
		h.kept.Reset()
	} else {
		h.kept.Write(part)
	}
	return len(p), nil
}
