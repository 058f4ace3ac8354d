package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/agent/chat"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

func (e *exam) model(ctx context.Context, cfg config.Agent) {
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
	switch callsTools, err := agent.Probe(ctx); {
	case errors.Is(err, chat.ErrKeyRefused):
		e.fail(subject, err.Error(), fmt.Sprintf("Set %[1]s.api_key to a key for the server at %[1]s.base_url.", cfg.Key))
	case err != nil:
		e.fail(subject, err.Error(), fmt.Sprintf("Check that %[1]s.base_url is %[2]s and that %[1]s.model is a model there that takes tools.", cfg.Key, address))
	case !callsTools:
		e.report(bot.Finding{Subject: subject, Found: cfg.Model + " answers, but did not call a tool when told to", Fix: "It can propose nothing without that; choose a model with tool calling, or turn it on in the server."})
	default:
		e.pass(subject, cfg.Model+" answers and calls tools")
	}
}
