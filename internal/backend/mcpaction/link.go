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
	retired chan struct{}
	callers sync.WaitGroup
}

// newLink returns a link that is held once.
func newLink(session *mcp.ClientSession, hangUp func()) *link {
	l := &link{session: session, hangUp: hangUp, retired: make(chan struct{})}
	l.callers.Add(1)
	return l
}

func (l *link) hold() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.live() {
		return false
	}
	l.callers.Add(1)
	return true
}

func (l *link) release() { l.callers.Done() }

func (l *link) retire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.live() {
		close(l.retired)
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
	<-l.retired
	l.callers.Wait()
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
