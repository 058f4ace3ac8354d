package operator

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// An operation can fail after its output has begun, so its verdict comes last, in a
// trailer: succeeded, or failed and the error's text.
const (
	verdictTrailer = "Countersign-Verdict"
	succeeded      = "ok"
	failed         = "error:"

	maxInput = 64 << 20 // years of checkpoints
	// maxError keeps an escaped verdict within the 4 KiB that a client accepts as trailers.
	maxError = 1200
)

var errOtherVersion = errors.New("the running server is another version than this command; restart it, or use its own binary")

// A Server answers commands until it is closed.
type Server struct {
	host   func() Host
	http   *http.Server
	cancel context.CancelFunc
	// Each operation holds busy for reading, so that Close can wait for them all.
	busy   sync.RWMutex
	served chan struct{}
}

func serve(listener net.Listener, host func() Host) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{host: host, cancel: cancel, served: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{operation}", s.answer)
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // it ends only when closed
	}()
	return s
}

// Close interrupts what is running. Once it returns, nothing here uses the store.
func (s *Server) Close() error {
	s.cancel()
	err := s.http.Close()
	<-s.served
	s.busy.Lock()
	defer s.busy.Unlock()
	return err
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Trailer", verdictTrailer)
	w.Header().Set("Content-Type", "application/octet-stream")
	w.WriteHeader(http.StatusOK)
	verdict := succeeded
	if err := s.run(w, r); err != nil {
		text := err.Error()
		verdict = failed + url.QueryEscape(text[:min(len(text), maxError)])
	}
	w.Header().Set(verdictTrailer, verdict)
}

func (s *Server) run(w http.ResponseWriter, r *http.Request) error {
	s.busy.RLock()
	defer s.busy.RUnlock()
	if err := r.Context().Err(); err != nil {
		return err
	}
	op := operations[r.PathValue("operation")]
	if op == nil {
		return errOtherVersion
	}
	input, err := io.ReadAll(io.LimitReader(r.Body, maxInput+1))
	if err != nil {
		return err
	} else if len(input) > maxInput {
		return errors.New("the command's input is over 64 MiB")
	}
	return op.run(r.Context(), s.host(), input, w)
}
