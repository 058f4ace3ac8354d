package app

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"

	"github.com/countersign-dev/countersign/internal/agent/anthropic"
	"github.com/countersign-dev/countersign/internal/agent/chat"
	"github.com/countersign-dev/countersign/internal/agent/commands"
	"github.com/countersign-dev/countersign/internal/agent/openai"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/session"
)

// NewAgent returns the agent that cfg describes, having started nothing. If it is an
// [io.Closer], the caller must close it.
func NewAgent(cfg config.Agent, logger *slog.Logger) session.Agent {
	switch cfg.Kind {
	case "acp":
		return newACP(cfg, logger)
	case "anthropic":
		return anthropic.New(chatConfig(cfg, logger))
	case "openai":
		return openai.New(chatConfig(cfg, logger))
	default:
		return commands.Agent{}
	}
}

func chatConfig(cfg config.Agent, logger *slog.Logger) chat.Config {
	headers := http.Header{}
	for name, value := range cfg.Headers {
		headers.Set(name, value.Reveal())
	}
	return chat.Config{
		BaseURL: cfg.BaseURL, APIKey: cfg.APIKey.Reveal(), Model: cfg.Model, Name: cfg.Name, Instructions: cfg.Instructions,
		MaxSteps: cfg.MaxSteps, Timeout: cfg.Timeout, ContextTokens: cfg.ContextTokens, MaxOutputTokens: cfg.MaxOutputTokens, Logger: logger,
		Headers: headers, ReasoningEffort: cfg.ReasoningEffort, Responses: cfg.Responses,
	}
}

func assignments(agents []config.Agent, logger *slog.Logger) (all []session.Assignment) {
	for _, cfg := range agents {
		channels := slices.Clone(cfg.Channels)
		if i := slices.Index(channels, config.DirectMessages); i >= 0 {
			channels[i] = "D*" // as Slack's IDs for them begin
		}
		all = append(all, session.Assignment{
			Agent: NewAgent(cfg, logger.With("agent", cfg.Name)), Name: cfg.Name,
			Channels: channels, Actions: cfg.Actions, MaxTokens: cfg.MaxSessionTokens,
		})
	}
	return all
}

func closeAgents(all []session.Assignment) (err error) {
	for _, assigned := range all {
		if closer, ok := assigned.Agent.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}
