package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestATeamsFileComesAndGoesWhileTheServerRuns(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `<?page=2>; rel="next"`)
		_, _ = io.WriteString(w, `[{"name":"tools"}]`)
	})
	r := rig.New(t, rig.Options{})
	teams := filepath.Join(filepath.Dir(r.ConfigPath), "teams")
	require.NoError(t, os.Mkdir(teams, 0o700))
	r.Edit("version: 1\n", "version: 1\ninclude: [teams/*.yaml]\n")
	file := filepath.Join(teams, "git.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`services:
  git: {base_url: "`+api.URL+`"}
actions:
  repositories:
    rules: [{allow: true}]
    run: {http: {service: git, method: GET}, select: '{"rows": value.map(r, r.name)}'}
  archive:
    rules: [{approve: {by: [leads]}}]
    run: {http: {service: git}}
`), 0o600))

	// The select keeps only names, and the agent still learns that there are more.
	r.Ask(rig.Support1, "repositories").Wait(rig.Agent, "tools", "The list is incomplete")
	r.Ask(rig.Support1, approvals.PlanAction+` {"items":[{"steps":[{"action":"repositories","arguments":{}},{"action":"get_ticket","arguments":{"ticket_id":"TKT-1"}}]}]}`).
		Wait(rig.Agent, "tools", "The list is incomplete")

	thread := r.Ask(rig.Support1, "archive")
	thread.Wait(rig.Card)
	require.NoError(t, os.Remove(file))
	thread.Wait(rig.Agent, "was not applied (stale)")
}
