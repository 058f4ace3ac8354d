package execaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

// requestVariable tells a write its request's ID, by which it can recognise a repeat.
const requestVariable = "COUNTERSIGN_REQUEST"

// A Command is an [approvals.Source] and an [approvals.Remote].
type Command struct {
	// Argv must have passed [Review].
	Argv []Segment
	Env  backend.Settings
	Dir  string
	// Stdin is nil for a command that gets no input.
	Stdin   func(approvals.Inputs) (string, error)
	Timeout time.Duration
	AsText  bool

	ReadOnly bool
	// Idempotent is for how long a write may be repeated.
	Idempotent time.Duration
	// FailedCodes are exit statuses by which a write says that it did nothing.
	FailedCodes []int
	// NullCodes are exit statuses by which a fact says that there is no such thing.
	NullCodes []int

	// Written is the argv and the input as the operator wrote them.
	Written json.RawMessage
}

// Describe implements [approvals.Source] and [approvals.Runner].
func (c *Command) Describe() string {
	return fmt.Sprintf("exec %s in %q env=%q timeout=%s as_text=%t read_only=%t idempotent=%s failed_codes=%v null_codes=%v",
		c.Written, c.Dir, c.Env.Describe(), c.Timeout, c.AsText, c.ReadOnly, c.Idempotent, c.FailedCodes, c.NullCodes)
}

// Target implements [approvals.Runner].
func (c *Command) Target() string {
	if c.ReadOnly {
		return ""
	}
	return "exec " + c.program()
}

// BackEnd names the share that its requests wait in.
func (c *Command) BackEnd() (name string, atOnce int) {
	return "exec " + c.program(), backend.CommandsAtOnce
}

// Window implements [approvals.Remote].
func (c *Command) Window() time.Duration { return c.Idempotent }

// Vet implements [approvals.Vetter].
func (c *Command) Vet(in approvals.Inputs) error {
	if _, err := c.prepare(in); err != nil {
		return failure(err)
	}
	return nil
}

// Try looks for the program and its folder, and runs nothing.
func (c *Command) Try(context.Context) error {
	if _, err := exec.LookPath(c.program()); err != nil {
		return err
	}
	_, err := os.Stat(c.Dir + string(filepath.Separator))
	return err
}

// Read implements [approvals.Source].
func (c *Command) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	call, err := c.prepare(in)
	if backend.NoSubject(err, in) {
		return json.RawMessage("null"), nil
	} else if err != nil {
		return nil, failure(err)
	}
	output, err := c.read(ctx, call)
	exit, exited := errors.AsType[*exitError](err)
	switch {
	case exited && slices.Contains(c.NullCodes, exit.code):
		return json.RawMessage("null"), nil
	case exited:
		return nil, failure(err)
	case err != nil:
		return nil, err
	}
	return output.Fact()
}

// Run implements [approvals.Runner].
func (c *Command) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	call, err := c.prepare(e.Inputs)
	if err != nil {
		return nil, failure(err)
	}
	if _, err := e.Check(ctx); err != nil {
		return nil, err
	}
	call.env = append(call.env, requestVariable+"="+e.Request)
	var output backend.Output
	if c.ReadOnly {
		output, err = c.read(ctx, call)
	} else {
		output, err = c.write(ctx, call)
	}
	exit, exited := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return output.Result(), nil
	case c.ReadOnly && ctx.Err() == nil, exited && slices.Contains(c.FailedCodes, exit.code):
		return nil, failure(err)
	}
	return nil, err
}

// An invocation is a command with its values filled in.
type invocation struct {
	argv, env []string
	stdin     string
}

func (c *Command) prepare(in approvals.Inputs) (invocation, error) {
	argv, err := expand(c.Argv, in)
	call := invocation{argv: argv, env: c.Env.Environment()}
	if err == nil && c.Stdin != nil {
		call.stdin, err = c.Stdin(in)
	}
	return call, err
}

func (c *Command) program() string { return word{Text: c.Argv[0].Words[0]}.start() }

func failure(err error) error { return &approvals.Failure{Reason: err.Error()} }
