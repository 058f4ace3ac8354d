package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/replay"
)

// BenchmarkReplay lets refunds through without a card, and adds a budget whose window holds them all.
func BenchmarkReplay(b *testing.B) {
	for b.Loop() {
		h := newAuditHistory(b, *auditRecords)
		current, err := os.ReadFile(h.ConfigPath)
		require.NoError(b, err)
		next := strings.NewReplacer(
			"<= 20000", "<= 22000 && budgets.yearly <= 50000",
			"    once_per:", "    budgets: {yearly: {sum: args.amount_cents, window: 365d, per: args.ticket_id}}\n    once_per:",
		).Replace(string(current))
		require.NoError(b, os.WriteFile(filepath.Join(h.Dir, "next.yaml"), []byte(next), 0o600))

		var figures table
		printed := h.timeCommand(b, &figures, "policy replay", "next.yaml", "--json")
		var summary replay.Summary
		require.NoError(b, json.Unmarshal(printed[bytes.LastIndexByte(printed[:len(printed)-1], '\n')+1:], &summary))
		assert.Equal(b, h.events["proposed"]+h.events["allowed"]+h.events["proposal_refused"], summary.Judged)
		assert.Equal(b, h.requests["refund"], summary.CardsSaved)
		fmt.Print(&figures)
	}
}
