package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/agent/openai"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

// patience bounds each try of a database.
const patience = 20 * time.Second

func try(ctx context.Context, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return fn(ctx)
}

func (e *exam) databases(ctx context.Context, cfg *config.Config) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Databases)) {
		db, subject := cfg.Databases[name], "database "+name
		if err := try(ctx, db.Ping); err != nil {
			e.fail(subject, err.Error(), "Its actions were not tried; run this again once it can be read.")
			continue
		}
		tried, accepted := 0, 0
		for _, trial := range cfg.Trials {
			if trial.Database != db {
				continue
			}
			tried++
			if err := try(ctx, trial.Try); err != nil {
				e.fail(trial.Key, err.Error(), "Correct the SQL, or create what it names and give the database's user the rights to it.")
			} else {
				accepted++
			}
		}
		e.pass(subject, fmt.Sprintf("it can be read, and accepts the SQL of %d of %d facts and actions", accepted, tried))
	}
}

func (e *exam) model(ctx context.Context, cfg config.Agent) {
	const subject = "model"
	agent, ok := app.NewAgent(cfg, slog.New(slog.DiscardHandler)).(*openai.Agent)
	if !ok {
		e.pass(subject, "the "+cfg.Kind+" agent needs none")
		return
	}
	switch callsTools, err := agent.Probe(ctx); {
	case errors.Is(err, openai.ErrKeyRefused):
		e.fail(subject, err.Error(), "Set agent.api_key to a key for the server at agent.base_url.")
	case err != nil:
		e.fail(subject, err.Error(), "Check that agent.base_url is the server's address, usually ending in /v1, and that agent.model is a model there that takes tools.")
	case !callsTools:
		e.report(bot.Finding{Subject: subject, Found: cfg.Model + " answers, but did not call a tool when told to", Fix: "It can propose nothing without that; choose a model with tool calling, or turn it on in the server."})
	default:
		e.pass(subject, cfg.Model+" answers and calls tools")
	}
}
