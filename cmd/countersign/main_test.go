package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

func execute(t *testing.T, args ...string) error {
	t.Helper()
	root := rootCommand()
	root.SetOut(io.Discard)
	root.SetArgs(args)
	return root.ExecuteContext(t.Context())
}

func TestAMisspeltCommandFailsAtEveryLevel(t *testing.T) {
	for _, cmd := range everyCommand(rootCommand()) {
		if path := strings.Fields(cmd.CommandPath())[1:]; cmd.HasSubCommands() {
			assert.ErrorContains(t, execute(t, append(path, "zzz")...), `unknown command "zzz"`, path)
		}
	}
}

func TestACommandBeforeTheFirstStartSaysSo(t *testing.T) {
	path := save(t, t.TempDir(), "countersign.yaml", helpdesk.Config)
	assert.ErrorContains(t, execute(t, "requests", "list", "--config", path), "makes it at its first start")
}
