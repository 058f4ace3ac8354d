package app

import (
	"log/slog"

	"github.com/countersign-dev/countersign/internal/agent/acp"
	"github.com/countersign-dev/countersign/internal/config"
)

func newACP(cfg config.Agent, logger *slog.Logger) *acp.Agent {
	var env []string
	for name, value := range cfg.ACP.Env {
		env = append(env, name+"="+value.Reveal())
	}
	return acp.New(acp.Config{
		Command: cfg.ACP.Command, Env: env, Dir: cfg.ACP.Dir, Meta: cfg.ACP.Meta, Name: cfg.Name, Instructions: cfg.Instructions,
		Timeout: cfg.Timeout, Idle: cfg.ACP.Idle, MaxProcesses: cfg.ACP.MaxProcesses, Logger: logger,
	})
}
