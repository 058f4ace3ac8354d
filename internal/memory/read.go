package memory

import (
	"context"
	"errors"
	"io"
)

// ErrNoRoom means that a context ended during a wait for memory.
var ErrNoRoom = errors.New("other large values took up the memory")

// Reader counts all that is read from r in the hold that [ForAnswer] put in ctx. It stops
// reading while there is no room, so what has not arrived yet stays with its sender.
func Reader(ctx context.Context, owner string, r io.Reader) io.Reader {
	return &reader{ctx: ctx, hold: Answer(ctx), owner: owner, from: r}
}

type reader struct {
	ctx   context.Context
	hold  *Hold
	owner string
	from  io.Reader
	read  int
}

func (r *reader) Read(into []byte) (int, error) {
	const step = 64 << 10 // the most that is read before it is counted
	n, err := r.from.Read(into[:min(len(into), step)])
	r.read += n
	if err := r.hold.Grow(r.ctx, r.owner, r.read); err != nil {
		return n, err
	}
	return n, err
}
