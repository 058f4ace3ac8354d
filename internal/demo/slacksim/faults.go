package slacksim

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// Always is the Fault.Times that keeps a fault in place until it is lifted.
const Always = -1

// Fault makes calls to a method go wrong.
type Fault struct {
	// Times is how many calls it affects. Zero means one.
	Times int

	// Match, if set, picks the calls. It may be called concurrently.
	Match func(Call) bool

	Error      string        // answer ok:false with this code
	Status     int           // answer with this HTTP status
	RetryAfter time.Duration // answer 429, rounded up to whole seconds
	Hangup     bool          // close the connection without an answer

	// Landed lets the call take effect although it reports failure, which is
	// internal_error unless another is chosen or the call is only held.
	Landed bool

	// Hold keeps the caller waiting until it is closed: before the call takes
	// effect or, with Landed, after. A call that is abandoned before it takes
	// effect never does.
	Hold <-chan struct{}
}

type armedFault struct {
	Fault
	method string
	used   atomic.Int64
}

// Fail arms a fault and returns a function that lifts it. A call meets the
// oldest fault that matches it and is not used up.
func (s *Sim) Fail(method string, fault Fault) (lift func()) {
	if fault.Hold == nil && !fault.Hangup && fault.failure() == nil {
		fault.Error = "internal_error"
	}
	armed := &armedFault{Fault: fault, method: method}
	l := &s.calls
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = append(slices.Clip(l.faults), armed)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.faults = slices.DeleteFunc(slices.Clone(l.faults), func(f *armedFault) bool { return f == armed })
	}
}

func (l *callLog) faultFor(call Call) Fault {
	l.mu.Lock()
	faults := l.faults
	l.mu.Unlock()
	for _, f := range faults {
		if f.method != call.Method || (f.Match != nil && !f.Match(call)) {
			continue
		}
		if f.Times == Always || f.used.Add(1) <= int64(max(f.Times, 1)) {
			return f.Fault
		}
	}
	return Fault{}
}

func (f Fault) failure() error {
	switch {
	case f.RetryAfter > 0:
		return rateLimited(f.RetryAfter)
	case f.Error != "" || f.Status != 0:
		return &apiError{code: cmp.Or(f.Error, "fatal_error"), status: f.Status}
	}
	return nil
}

func (s *Sim) runWithFault(ctx context.Context, f Fault, run func() (reply, error)) (answer reply, err error) {
	if f.Landed {
		if answer, err = run(); err != nil {
			return nil, err
		}
	}
	if f.Hold != nil {
		if err := s.tasks.await(ctx, f.Hold); err != nil {
			return nil, err
		}
	}
	if f.Hangup {
		panic(http.ErrAbortHandler) // net/http's way to cut a connection
	}
	if err := f.failure(); err != nil || f.Landed {
		return answer, err
	}
	return run()
}
