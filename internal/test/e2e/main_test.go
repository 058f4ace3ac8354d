package e2e

import (
	"os"
	"testing"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestMain(m *testing.M) {
	serveToolsIfAsked()
	os.Exit(rig.Main(m))
}
