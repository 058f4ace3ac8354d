package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/agent/chat"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/media"
)

func (e *exam) model(ctx context.Context, cfg config.Agent, actions []*approvals.Action) {
	subject := "model"
	if name, several := strings.CutPrefix(cfg.Key, "agents."); several {
		subject += " of " + name
	}
	agent, ok := app.NewAgent(cfg, slog.New(slog.DiscardHandler)).(*chat.Agent)
	if !ok {
		e.pass(subject, "the "+cfg.Kind+" agent needs none")
		return
	}
	address := "the server's address"
	if cfg.Kind == "openai" {
		address += ", usually ending in /v1,"
	}
	offered := slices.DeleteFunc(slices.Clone(actions), func(a *approvals.Action) bool {
		return a.HandsOver() || cfg.Actions != nil && !slices.Contains(cfg.Actions, a.Name())
	})
	switch callsTools, err := agent.Probe(ctx, offered); {
	case errors.Is(err, chat.ErrKeyRefused):
		e.fail(subject, err.Error(), fmt.Sprintf("Set %[1]s.api_key to a key for the server at %[1]s.base_url.", cfg.Key))
	case err != nil && cfg.Kind == "openai" && !cfg.Responses && strings.Contains(strings.ToLower(err.Error()), "responses"):
		e.fail(subject, err.Error(), fmt.Sprintf("Set %s.api to responses.", cfg.Key))
	case err != nil && callsTools:
		e.fail(subject, err.Error(), fmt.Sprintf("Every turn with an action would fail in this way. Try another %[1]s.model or %[1]s.reasoning_effort.", cfg.Key))
	case err != nil && strings.Contains(strings.ToLower(err.Error()), "schema"):
		e.fail(subject, err.Error(), fmt.Sprintf("Simplify the argument that the server names, or leave its action out of %s.actions.", cfg.Key))
	case err != nil:
		e.fail(subject, err.Error(), fmt.Sprintf("Check that %[1]s.base_url is %[2]s and that %[1]s.model is a model there that takes tools.", cfg.Key, address))
	case !callsTools:
		e.report(bot.Finding{Subject: subject, Found: cfg.Model + " answers, but did not call a tool when told to", Fix: "It can propose nothing without that; choose a model with tool calling, or turn it on in the server."})
	default:
		e.pass(subject, cfg.Model+" answers and calls tools, and takes their results")
		e.modelFiles(ctx, subject, cfg, agent)
	}
}

func (e *exam) modelFiles(ctx context.Context, subject string, cfg config.Agent, agent *chat.Agent) {
	for _, kind := range cfg.Reads {
		data, mediaType := media.Sample(kind)
		if err := agent.ProbeFile(ctx, data, mediaType); err != nil {
			e.fail(subject, fmt.Sprintf("it failed when given %s: %v", mediaType, err), fmt.Sprintf("Take %s out of %s.reads, or choose a model that takes such files.", kind, cfg.Key))
		} else {
			e.pass(subject, cfg.Model+" takes "+mediaType)
		}
	}
}
