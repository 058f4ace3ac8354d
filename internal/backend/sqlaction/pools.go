package sqlaction

import (
	"database/sql"
	"errors"
	"sync"
)

const maxReaders = 8

// A source says how to reach a database.
type source interface {
	// open returns new pools, which have not connected.
	open() (writers, readers *sql.DB)
	// outdated reports whether a file that the pools depend on has been replaced.
	outdated() bool
}

// pools are open from the first call on. Once closed, they are open only during calls.
type pools struct {
	source     source
	maxWriters int
	// These may be used only within use.
	writers, readers *sql.DB

	mu      sync.Mutex
	callers int
	closed  bool
	// disconnected is closed when the last caller has left pools that are closed.
	disconnected chan struct{}
	closeErr     error
}

// Outdated reports whether a new Database with the same address would differ: its
// SQLite file has been replaced, or a certificate or password file of PostgreSQL has changed.
func (p *pools) Outdated() bool { return p.source.outdated() }

// Close waits for the work in flight and disconnects. Work that comes later, from a
// proposal or a write that had already begun, connects for as long as it runs.
func (p *pools) Close() error {
	p.mu.Lock()
	p.closed = true
	if p.callers == 0 {
		defer p.mu.Unlock()
		return p.disconnect()
	}
	p.writers.SetMaxIdleConns(0)
	p.readers.SetMaxIdleConns(0)
	disconnected := p.disconnected
	p.mu.Unlock()

	<-disconnected
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closeErr
}

// use keeps the database open while work runs.
func (p *pools) use(work func() error) error {
	p.enter()
	defer p.leave()
	return work()
}

func (p *pools) enter() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.callers++; p.readers != nil {
		return
	}
	p.writers, p.readers = p.source.open()
	p.writers.SetMaxOpenConns(p.maxWriters)
	p.writers.SetMaxIdleConns(p.maxWriters)
	p.readers.SetMaxOpenConns(maxReaders)
	p.readers.SetMaxIdleConns(maxReaders)
	p.disconnected = make(chan struct{})
}

func (p *pools) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.callers--; p.callers == 0 && p.closed {
		p.closeErr = p.disconnect()
	}
}

func (p *pools) disconnect() error {
	if p.readers == nil {
		return nil
	}
	err := errors.Join(p.readers.Close(), p.writers.Close())
	p.writers, p.readers = nil, nil
	close(p.disconnected)
	return err
}
