package doctor

import (
	"context"

	"github.com/countersign-dev/countersign/internal/config"
)

// programs starts the MCP servers, but runs no command and calls no tool.
func (e *exam) programs(ctx context.Context, backends *config.Backends) {
	for _, trial := range backends.Programs {
		if err := trial.Try(ctx); err != nil {
			e.fail(trial.Key, err.Error(), "Correct its name, or install or start it where this user can reach it.")
		} else {
			e.pass(trial.Key, "it is there, and was not run")
		}
	}
}
