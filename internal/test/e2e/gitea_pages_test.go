//go:build integration

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAPagedListInARealGitea(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	for i := range 36 {
		g.must(t, "POST", "/admin/users/admin1/repos", fmt.Sprintf(`{"name":"repo-%02d"}`, i))
	}
	require.Contains(t, g.must(t, "GET", "/users/admin1", ""), "http://localhost:", "Gitea's links must name another host than the one that we call")
	r := httpExample(t, "gitea-offboarding.yaml", rig.Options{}, "GITEA_URL="+g.url, "GITEA_TOKEN="+g.token)
	list := func() string {
		return r.Ask(rig.Support1, "list_repositories user=admin1").Wait(rig.Agent, "was applied").PlainText()
	}

	whole := list()
	for i := range 36 {
		assert.Equal(t, 1, strings.Count(whole, fmt.Sprintf("repo-%02d", i)), i)
	}
	assert.NotContains(t, whole, "incomplete")

	r.Edit("pages: {follow: link, max: 20}", "")
	part := list()
	assert.Equal(t, 30, strings.Count(part, "repo-"))
	assert.Contains(t, part, "The list is incomplete")
}
