package demo

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/store"
)

const connectTimeout = 10 * time.Second

// A runner starts and stops the bot. Nothing but the files outlives a restart.
type runner struct {
	sim   *slacksim.Sim
	clock store.Clock
	log   *slog.Logger
	load  func() (*config.Config, error)

	mu   sync.Mutex
	halt func() error
}

// restart returns once the new bot can take a click.
func (r *runner) restart(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.stopLocked(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the bot outlives the request that restarted it
	starting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	bot, err := app.Open(starting, app.Options{Load: r.load, Logger: r.log, Clock: r.clock})
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- bot.Run(running) }()
	r.halt = func() error { stop(); return <-done }
	return r.sim.WaitForSocket(starting)
}

func (r *runner) stop() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopLocked()
}

func (r *runner) stopLocked() error {
	halt := r.halt
	if r.halt = nil; halt == nil {
		return nil
	}
	defer r.sim.DropSockets() // so that the dead connection is not taken for the new one
	return halt()
}
