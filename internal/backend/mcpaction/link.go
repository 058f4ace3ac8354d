package mcpaction

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A link is one session, and over stdio one process. Once it is retired it takes no new
// callers, and it ends when the last has left, so retiring it cuts off no write.
type link struct {
	session *mcp.ClientSession
	// hangUp ends the transport, and returns when it has.
	hangUp func()

	mu      sync.Mutex
	callers int
	// draining has the last caller retire it. Until then it takes new ones, since a write
	// that holds it reads its facts over it too.
	draining bool
	retired  chan struct{}
	unused   chan struct{} // closed once it is retired and has no callers
}

// newLink returns a link that is held once.
func newLink(session *mcp.ClientSession, hangUp func()) *link {
	return &link{session: session, hangUp: hangUp, callers: 1, retired: make(chan struct{}), unused: make(chan struct{})}
}

func (l *link) hold() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.live() {
		return false
	}
	l.callers++
	return true
}

func (l *link) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.callers--
	l.endIfUnused()
}

func (l *link) drain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draining = true
	l.endIfUnused()
}

func (l *link) retire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	closeOnce(l.retired)
	l.endIfUnused()
}

func (l *link) endIfUnused() {
	if l.callers == 0 && (l.draining || !l.live()) {
		closeOnce(l.retired)
		closeOnce(l.unused)
	}
}

// closeOnce needs the link's lock.
func closeOnce(signal chan struct{}) {
	select {
	case <-signal:
	default:
		close(signal)
	}
}

func (l *link) live() bool {
	select {
	case <-l.retired:
		return false
	default:
		return true
	}
}

// watch lasts as long as the link.
func (l *link) watch() {
	go func() {
		_ = l.session.Wait() // each caller gets an error of its own
		l.retire()
	}()
	<-l.unused
	l.hangUp()
}

// await returns when ctx ends, even if fn is stuck writing to a server that has stopped
// reading. Hanging up frees fn.
func await[T any](ctx context.Context, fn func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := fn()
		answered <- answer{value, err}
	}()
	select {
	case a := <-answered:
		return a.value, a.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
