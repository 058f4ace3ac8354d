package operator

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

// A Host is what an operation works on.
type Host struct {
	Store *store.Store
	// Config is the running server's, or else the command's, which may lack secrets.
	Config *config.Config
}

// An operation reads its input as JSON, and writes its output as it goes.
type operation struct {
	name   string
	writes bool
	run    func(ctx context.Context, h Host, input []byte, out io.Writer) error
}

// operations is complete once the package's variables are.
var operations = map[string]*operation{}

func declare[In any](name string, writes bool, run func(context.Context, Host, In, io.Writer) error) Stream[In] {
	if operations[name] != nil {
		panic("operator: two operations are named " + name)
	}
	operations[name] = &operation{name, writes, func(ctx context.Context, h Host, input []byte, out io.Writer) error {
		var in In
		// An older server must not ignore a filter that it does not know.
		if err := json.Unmarshal(input, &in, json.RejectUnknownMembers(true)); err != nil {
			return fmt.Errorf("%w: %w", errOtherVersion, err)
		}
		return run(ctx, h, in, out)
	}}
	return Stream[In]{operations[name]}
}

// A Stream is an operation whose output may be too large to hold in memory.
type Stream[In any] struct{ op *operation }

// stream declares an operation that changes nothing and writes bytes.
func stream[In any](name string, run func(context.Context, Host, In, io.Writer) error) Stream[In] {
	return declare(name, false, run)
}

// Call runs the operation on cfg's store. After an error, out may hold part of the output.
func (s Stream[In]) Call(ctx context.Context, cfg *config.Config, in In, out io.Writer) error {
	input, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return s.op.call(ctx, cfg, input, out)
}

// An Op is an operation that returns one value. In and Out travel as JSON, and an
// error as its text.
type Op[In, Out any] struct{ stream Stream[In] }

// read declares an operation that changes nothing.
func read[In, Out any](name string, run func(context.Context, Host, In) (Out, error)) Op[In, Out] {
	return Op[In, Out]{declare(name, false, answering(run))}
}

// write declares an operation that may change the store. It never creates one.
func write[In, Out any](name string, run func(context.Context, Host, In) (Out, error)) Op[In, Out] {
	return Op[In, Out]{declare(name, true, answering(run))}
}

func answering[In, Out any](run func(context.Context, Host, In) (Out, error)) func(context.Context, Host, In, io.Writer) error {
	return func(ctx context.Context, h Host, in In, out io.Writer) error {
		result, err := run(ctx, h, in)
		if err != nil {
			return err
		}
		return json.MarshalWrite(out, result)
	}
}

// Call runs the operation on cfg's store.
func (o Op[In, Out]) Call(ctx context.Context, cfg *config.Config, in In) (result Out, err error) {
	var answer bytes.Buffer
	if err = o.stream.Call(ctx, cfg, in, &answer); err == nil {
		err = json.Unmarshal(answer.Bytes(), &result)
	}
	return result, err
}

// None is the input of an operation that takes none.
type None struct{}
