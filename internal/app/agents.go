package app

import (
	"log/slog"
	"net/http"
	"reflect"
	"slices"

	"github.com/countersign-dev/countersign/internal/agent/anthropic"
	"github.com/countersign-dev/countersign/internal/agent/chat"
	"github.com/countersign-dev/countersign/internal/agent/commands"
	"github.com/countersign-dev/countersign/internal/agent/openai"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/process"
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

// An agent is a running agent, with all that it was made from.
type agent struct {
	session.Agent
	settings config.Agent
	program  process.Version
}

// assign keeps each of old that would be made the same again.
func assign(configured []config.Agent, old []*agent, logger *slog.Logger) (agents []*agent, all []session.Assignment) {
	for _, cfg := range configured {
		a := &agent{settings: cfg, program: process.VersionOf(cfg.ACP.Command)}
		// These are the assignment's, and the agent never sees them.
		a.settings.Key, a.settings.Channels, a.settings.Actions, a.settings.MaxSessionTokens, a.settings.Reads = "", nil, nil, 0, nil
		if i := slices.IndexFunc(old, a.same); i >= 0 {
			a = old[i]
		} else {
			a.Agent = NewAgent(a.settings, logger.With("agent", cfg.Name))
		}
		channels := slices.Clone(cfg.Channels)
		if i := slices.Index(channels, config.DirectMessages); i >= 0 {
			channels[i] = "D*" // as Slack's IDs for them begin
		}
		assignment := session.Assignment{Agent: a.Agent, Name: cfg.Name, Channels: channels, Actions: cfg.Actions, MaxTokens: cfg.MaxSessionTokens, Reads: cfg.Reads}
		if cfg.Kind == "acp" {
			// Further turns wait in the store, where people take turns. There are more turns than
			// processes, because one person gets only a part of them.
			assignment.Unwatched, assignment.TurnsAtOnce = true, 2*cfg.ACP.MaxProcesses
		}
		agents, all = append(agents, a), append(all, assignment)
	}
	return agents, all
}

func (a *agent) same(other *agent) bool {
	return a.program == other.program && reflect.DeepEqual(a.settings, other.settings)
}
