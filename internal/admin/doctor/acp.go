package doctor

import (
	"context"
	"errors"
	"log/slog"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/agent/acp"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

func (e *exam) program(ctx context.Context, cfg config.Agent) {
	subject := cfg.Key + ".command"
	agent := app.NewAgent(cfg, slog.New(slog.DiscardHandler)).(*acp.Agent)
	switch callsTools, err := agent.Probe(ctx); {
	case errors.Is(err, acp.ErrAsksPermission):
		e.fail(subject, err.Error(), "Set the program up to use the tools of the MCP server countersign without asking; docs/connecting/acp.md shows how.")
	case err != nil:
		e.fail(subject, err.Error(), "Check that the command starts an ACP agent, and that "+cfg.Key+".env holds all that it needs: it inherits nothing.")
	case !callsTools:
		e.report(bot.Finding{Subject: subject, Found: "it answers, but did not call a tool when told to", Fix: "It can propose nothing without that; check that its own settings leave it the tools of the MCP server countersign."})
	default:
		e.pass(subject, "it answers and calls tools")
	}
}
