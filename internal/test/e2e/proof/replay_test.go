package proof

import (
	"log/slog"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/internal/admin/dryrun"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// replayUnchanged expects a replay under the file in force to judge every proposal that had its
// facts, and to change nothing. Of the game's earlier edits, only that of the quorum can show.
func (g *game) replayUnchanged(log []rig.AuditRecord) {
	cfg, err := config.Load(g.ConfigPath, config.Options{Getenv: func(name string) (string, bool) { value, ok := g.Env[name]; return value, ok }})
	require.NoError(g.t, err)
	runner, err := dryrun.Open(g.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(g.t, err)
	defer func() { require.NoError(g.t, runner.Close()) }()
	summary, err := runner.Replay(g.Context(), cfg, time.Time{}, func(f replay.Finding) error {
		assert.True(g.t, f.Gap == replay.FactsNotRead || f.Kind == replay.Earlier && g.reference.edits[ofRules] > 0 && isOfQuorum(f), "a replay found: %v", f)
		return nil
	})
	require.NoError(g.t, err)
	var proposals int
	for _, r := range log {
		if r.Step == 0 && (r.Event == "proposed" || r.Event == "allowed" || r.Event == "proposal_refused") {
			proposals++
		}
	}
	assert.Equal(g.t, proposals, summary.Judged+summary.Unjudged[replay.FactsNotRead], "the proposals that a replay saw")
}

// isOfQuorum looks at the first step that differs. If that is no longer blocked, it spends the budget of the rest.
func isOfQuorum(f replay.Finding) bool {
	if f.Steps != nil {
		f = f.Steps[0]
	}
	asksPeople := func(o replay.Outcome) bool { return o.Verdict == "approve" || o.Verdict == "blocked" }
	return f.Was.Rule == f.WouldBe.Rule && asksPeople(f.Was) && asksPeople(f.WouldBe)
}
