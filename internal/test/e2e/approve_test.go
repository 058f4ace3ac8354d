package e2e

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestApprovalSurvivesSIGKILL(t *testing.T) {
	for name, socket := range map[string]bool{"http": false, "socket": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Options{Binary: true, Socket: socket})
			thread := r.Ask(rig.Lead1, "set_priority ticket_id=TKT-1 priority=high")
			card := thread.Wait(rig.Card, "Change the priority of TKT-1", "low", "high", "lead1", "lead2")
			assert.Equal(t, "header", card.BlockTypes()[0])
			assert.Subset(t, card.Buttons(), []string{"Approve", "Deny"})

			for account, why := range map[string]string{
				rig.Lead1:    "nobody may decide their own request",
				rig.Lead1Alt: "nobody may decide their own request",
				rig.Stranger: "not in Countersign's directory",
				rig.Finance1: "do not hold a role",
			} {
				r.Click(account, card, "Approve")
				r.Told(account, why)
			}
			require.Equal(t, "low", r.Priority("TKT-1"))

			r.Restart()
			r.Click(rig.Lead2, card, "Approve")
			settled := thread.Wait(rig.Card, "Applied", "Approved by lead2")
			assert.Equal(t, card.TS, settled.TS, "the card is redrawn in place")
			assert.Empty(t, settled.Buttons())
			thread.Wait(rig.Agent, "was applied", "lead2")
			assert.Equal(t, "high", r.Priority("TKT-1"))

			r.Exec("UPDATE tickets SET priority = 'low' WHERE id = 'TKT-1'")
			r.Click(rig.Lead2, card, "Approve")
			r.Told(rig.Lead2, "already applied")
			assert.Equal(t, "low", r.Priority("TKT-1"), "a second click changes nothing")
			assert.Equal(t, "1", r.Value("SELECT count(*) FROM countersign_applied"))
			assert.Len(t, thread.All(rig.Card), 1)

			assert.Len(t, r.Audit("decision_refused"), 5)
			applied := r.Audit("applied")
			require.Len(t, applied, 1)
			assert.Equal(t, []string{"lead1"}, applied[0].Requesters)
			assert.Equal(t, []string{"lead2"}, applied[0].Approvers)
			assert.Equal(t, r.Value("SELECT policy_version FROM countersign_applied"), applied[0].PolicyVersion)
		})
	}
}

func TestFactsThatMoveStopTheWrite(t *testing.T) {
	for name, c := range map[string]struct {
		change, priority, state string
		card                    []string
	}{
		"policy now denies": {"priority = 'urgent'", "urgent", "refused", []string{"An urgent ticket cannot be downgraded", "low", "urgent"}},
		"the shown value":   {"priority = 'medium'", "medium", "stale", []string{"facts changed", "low", "medium"}},
		"any other fact":    {"subject = 'Box arrived on fire'", "low", "stale", []string{"facts changed", "Box arrived crushed", "Box arrived on fire"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, rig.Options{Binary: true})
			thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
			card := thread.Wait(rig.Card)
			r.Exec("UPDATE tickets SET " + c.change + " WHERE id = 'TKT-1'")

			r.Click(rig.Lead2, card, "Approve")
			assert.Empty(t, thread.Wait(rig.Card, c.card...).Buttons())
			thread.Wait(rig.Agent, "not applied", c.state)
			assert.Equal(t, c.priority, r.Priority("TKT-1"))
			assert.Equal(t, "0", r.Value("SELECT count(*) FROM countersign_applied"))
			assert.Len(t, r.Audit(c.state), 1)
		})
	}
}

func TestAuditExportCanBeCheckedByAnyone(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=100").Wait(rig.Agent, "was applied")
	r.Bot.Stop()

	export, code := r.Run("audit", "export")
	require.Zero(t, code, export)
	var hash []byte
	var events []string
	for line := range strings.Lines(export) {
		var entry struct {
			Seq    uint64
			Hash   string
			Record json.RawMessage
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(hash, entry.Seq), entry.Record...))
		hash = sum[:]
		require.Equal(t, hex.EncodeToString(hash), entry.Hash)

		var record rig.AuditRecord
		require.NoError(t, json.Unmarshal(entry.Record, &record))
		events = append(events, record.Event)
	}
	assert.Equal(t, []string{"session_opened", "policy", "allowed", "applied"}, events)

	report, code := r.Run("audit", "verify")
	assert.Zero(t, code)
	assert.Contains(t, report, "4 records, ending in "+hex.EncodeToString(hash))
}
