package store

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// jobsTopic wakes the job dispatcher.
const jobsTopic = "store/jobs"

// Signal wakes those who [Store.Await] topic, once the transaction commits.
func (tx *Tx) Signal(topic string) {
	if tx.writable("a signal") && tx.fits("topic", topic) {
		tx.changes.signals = append(tx.changes.signals, topic)
	}
}

// Await returns once done reports true. It asks at once, and again each time
// topic is signalled by any replica. It may also ask in between.
func (s *Store) Await(ctx context.Context, topic string, done func(*Tx) bool) error {
	raised, stop := s.signals.watch(topic)
	defer stop()
	for {
		var ok bool
		if err := s.View(ctx, func(tx *Tx) error { ok = done(tx); return nil }); err != nil || ok {
			return err
		}
		select {
		case <-raised:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// signals are only hints to look at the store again, so they may merge or repeat.
type signals struct {
	mu       sync.Mutex
	watchers map[string]map[chan struct{}]bool
}

func newSignals() *signals {
	return &signals{watchers: map[string]map[chan struct{}]bool{}}
}

func (s *signals) watch(topic string) (raised <-chan struct{}, stop func()) {
	ch := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers[topic] == nil {
		s.watchers[topic] = map[chan struct{}]bool{}
	}
	s.watchers[topic][ch] = true
	return ch, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers[topic], ch)
		if len(s.watchers[topic]) == 0 {
			delete(s.watchers, topic)
		}
	}
}

func (s *signals) raise(topics ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		for ch := range s.watchers[topic] {
			select {
			case ch <- struct{}{}:
			default:
			}
		}
	}
}

func (s *signals) raiseAll() {
	s.mu.Lock()
	topics := slices.Collect(maps.Keys(s.watchers))
	s.mu.Unlock()
	s.raise(topics...)
}
