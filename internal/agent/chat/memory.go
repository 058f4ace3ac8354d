package chat

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/countersign-dev/countersign/internal/memory"
)

const (
	// maxReply bounds a reply's text, reasoning and calls together, and also any one event.
	// That is about a million tokens, which is far more than any model writes at once.
	maxReply = 4 << 20
	// maxDecodedEvent bounds what an event may take once it is decoded.
	maxDecodedEvent = 24 << 20

	// copies is how often a prompt or a reply is in memory: as it is kept, and on its way through JSON.
	copies = 3
)

var errLargeReply = fmt.Errorf("%w: it is too large", ErrUnreadable)

// A meter counts the memory of one model call's reply.
type meter struct {
	hold  *memory.Hold
	owner string
	kept  int
}

type meterKey struct{}

// metered returns the context for one model call.
func (a *Agent) metered(ctx context.Context) (_ context.Context, release func()) {
	ctx, hold := memory.ForAnswer(ctx)
	return context.WithValue(ctx, meterKey{}, &meter{hold: hold, owner: a.memoryOwner()}), hold.Release
}

func (a *Agent) memoryOwner() string { return "agent " + a.cfg.Name + " " + a.source() }

func meterOf(ctx context.Context) *meter {
	if m, ok := ctx.Value(meterKey{}).(*meter); ok {
		return m
	}
	return &meter{}
}

// Keep is how a [Model] says how many bytes of its reply it has kept so far. A stream is
// mostly the same fields over and over, so its length says little.
func Keep(ctx context.Context, size int) error {
	if meterOf(ctx).kept = size; size > maxReply {
		return errLargeReply
	}
	return nil
}

// A meteredBody passes on one event at a time, once there is room to decode it.
type meteredBody struct {
	io.Closer
	ctx    context.Context
	lines  *bufio.Reader
	stream bool // otherwise the whole body is one event
	next   []byte
	err    error
}

func (b *meteredBody) Read(into []byte) (int, error) {
	for len(b.next) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.next, b.err = b.readEvent(meterOf(b.ctx))
	}
	n := copy(into, b.next)
	if b.next = b.next[n:]; len(b.next) == 0 {
		b.next = nil
	}
	return n, nil
}

func (b *meteredBody) readEvent(m *meter) (event []byte, err error) {
	m.hold.Shrink(copies * m.kept)
	for more := true; more; {
		var part []byte
		part, err = b.lines.ReadSlice('\n')
		if event = append(event, part...); len(event) > maxReply {
			return nil, errLargeReply
		}
		if err := m.hold.Grow(b.ctx, m.owner, copies*(m.kept+len(event))); err != nil {
			return nil, err
		}
		more = errors.Is(err, bufio.ErrBufferFull) || err == nil && !b.stream
	}
	decoded := memory.StructsSize(event)
	if decoded > maxDecodedEvent {
		return nil, errLargeReply
	}
	if err := m.hold.Grow(b.ctx, m.owner, copies*(m.kept+len(event))+decoded); err != nil {
		return nil, err
	}
	return event, err
}

// load reads the history into the request once there is room for it. To wait with it would
// take the same memory, so it is dropped and read again.
func (c *conversation) load(ctx context.Context) (bulk, error) {
	for {
		history, err := c.history(ctx)
		if err != nil {
			return bulk{}, err
		}
		c.request.rebuild(history)
		size := c.request.memory()
		if c.hold.TryGrow(c.memoryOwner(), size) {
			return bulkOf(history), nil
		}
		c.request.Messages = nil
		if err := c.hold.Grow(ctx, c.memoryOwner(), size); err != nil {
			return bulk{}, err
		}
	}
}
