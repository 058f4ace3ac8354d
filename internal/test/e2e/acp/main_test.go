//go:build !integration

package acp

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	relayIfAsked()
	os.Exit(m.Run())
}
