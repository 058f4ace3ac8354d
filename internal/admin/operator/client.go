package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

// StoreOptions says where cfg's store is, or why a lenient load could not tell.
func StoreOptions(cfg *config.Config) (store.Options, error) {
	if cfg.Store.Path == "" && cfg.Store.Postgres == "" {
		return store.Options{}, cfg.Warnings // one of them says what store.postgres lacks
	}
	return store.Options{Path: cfg.Store.Path, Postgres: cfg.Store.Postgres.Reveal()}, nil
}

func (op *operation) call(ctx context.Context, cfg *config.Config, input []byte, out io.Writer) (err error) {
	opts, err := StoreOptions(cfg)
	if err != nil {
		return err
	}
	// The socket comes first only because waiting for a held file takes a second.
	if opts.Path != "" {
		if conn, err := dial(ctx, opts.Path); err == nil {
			return op.exchange(ctx, conn, input, out)
		}
	}
	s, err := openExisting(ctx, opts, op.writes)
	if errors.Is(err, store.ErrInUse) {
		conn, unreachable := dial(ctx, opts.Path) // a server may have started meanwhile
		if unreachable != nil {
			return fmt.Errorf("%w, and no server answers beside it (%w); wait for the other command to end, or see the server's log", err, unreachable)
		}
		return op.exchange(ctx, conn, input, out)
	} else if err != nil {
		return err
	}
	near, far := net.Pipe()
	server := serve(listenOnce(far), func() Host { return Host{s, cfg} })
	defer func() { err = errors.Join(err, server.Close(), s.Close()) }()
	return op.exchange(ctx, near, input, out)
}

// openExisting makes no new store: with a mistyped path, revoking a key would look
// like success and leave the leaked one in force.
func openExisting(ctx context.Context, opts store.Options, writes bool) (*store.Store, error) {
	probe := opts
	probe.ReadOnly = true
	s, err := store.Open(ctx, probe)
	if errors.Is(err, fs.ErrNotExist) && opts.Path != "" {
		return nil, fmt.Errorf("there is no store at %s: %w; `countersign serve` makes it at its first start", opts.Path, fs.ErrNotExist)
	}
	if err != nil || !writes {
		return s, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return store.Open(ctx, opts)
}

// exchange makes one request on conn, and closes it.
func (op *operation) exchange(ctx context.Context, conn net.Conn, input []byte, out io.Writer) error {
	defer func() { _ = conn.Close() }() // the transport may have closed it
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://operator/"+op.name, bytes.NewReader(input))
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return op.interrupted(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(out, response.Body); errors.Is(err, io.ErrUnexpectedEOF) {
		return op.interrupted(err)
	} else if err != nil {
		return err
	}
	verdict := response.Trailer.Get(verdictTrailer)
	if verdict == succeeded {
		return nil
	}
	escaped, isFailure := strings.CutPrefix(verdict, failed)
	if text, err := url.QueryUnescape(escaped); isFailure && err == nil {
		return errors.New(text)
	}
	return errOtherVersion
}

func (op *operation) interrupted(cause error) error {
	if op.writes {
		return fmt.Errorf("the server's answer broke off, so the change may or may not have been made: %w", cause)
	}
	return fmt.Errorf("the server's answer broke off; run this again: %w", cause)
}

// A onceListener yields one connection, and then waits to be closed.
type onceListener struct {
	conns chan net.Conn
	addr  net.Addr
}

func listenOnce(conn net.Conn) net.Listener {
	l := onceListener{make(chan net.Conn, 1), conn.LocalAddr()}
	l.conns <- conn
	return l
}

func (l onceListener) Accept() (net.Conn, error) {
	if conn, open := <-l.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l onceListener) Close() error   { close(l.conns); return nil }
func (l onceListener) Addr() net.Addr { return l.addr }
