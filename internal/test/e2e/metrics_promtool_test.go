//go:build integration && linux

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestPromtoolAcceptsTheMetricsAndAlerts(t *testing.T) {
	t.Parallel()
	runIn(t, ".", "promtool", "check", "rules", alertRules)

	_, page := rig.New(t, rig.Options{}).Bot.Get("/metrics")
	lint := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(page)
	output, err := lint.CombinedOutput()
	assert.NoError(t, err, "%s", output)
}
