//go:build integration

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestImportOfARealGiteasSpecification(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	g.must(t, "POST", "/admin/users/admin1/orgs", `{"username":"acme"}`)
	for i := range 36 {
		g.must(t, "POST", "/orgs/acme/repos", fmt.Sprintf(`{"name":"repo-%02d","private":true}`, i))
	}
	require.Equal(t, 30, strings.Count(g.must(t, "GET", "/orgs/acme/repos", ""), `"name":"repo-`), "one page")
	answer, err := http.Get(g.url + "/swagger.v1.json")
	require.NoError(t, err)
	defer answer.Body.Close()
	spec, err := io.ReadAll(answer.Body)
	require.NoError(t, err)

	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case strings.Contains(p.Last(), "list them"):
			a.Call("gitea_orgListRepos", `{"org":"acme"}`)
		case strings.Contains(p.Last(), "describe it"):
			a.Call("gitea_repoEdit", `{"owner":"acme","repo":"repo-07","description":"Imported"}`)
		default:
			a.Say("Noted.")
		}
	})
	r := rig.New(t, rig.Options{Binary: true, Stopped: true, Model: model})
	r.Env["GITEA_URL"], r.Env["GITEA_AUTHORIZATION"] = g.url, "token "+g.token
	require.NoError(t, os.WriteFile(filepath.Join(r.Dir, "swagger.v1.json"), spec, 0o600))
	notices := includeImport(t, r, "openapi", "gitea", "--spec", "swagger.v1.json", "--by", "leads", "--descriptions", "--reads")
	var drafted, offered int
	_, err = fmt.Sscanf(notices, "Imported %d of %d", &drafted, &offered)
	require.NoError(t, err)
	assert.Equal(t, strings.Count(string(spec), `"operationId"`), offered)
	assert.Equal(t, offered-drafted, strings.Count(notices, "Left out, because"))
	assert.Less(t, offered-drafted, 10)
	assert.Contains(t, notices, "OpenAI's models refuse more than 128")
	r.Edit("  model: scripted\n", "  model: scripted\n  actions: [gitea_orgListRepos, gitea_repoEdit]\n")
	r.Start()

	r.Ask(rig.Support1, "list them").Wait(rig.Agent, "Noted.")
	list := model.Newest().Last()
	for i := range 36 {
		assert.Equal(t, 1, strings.Count(list, fmt.Sprintf(`"name":"repo-%02d"`, i)), i)
	}
	assert.NotContains(t, list, "incomplete")

	thread := r.Ask(rig.Support1, "describe it")
	card := thread.Wait(rig.Card)
	t.Log(card.PlainText())
	assert.NotContains(t, g.must(t, "GET", "/repos/acme/repo-07", ""), "Imported", "before the approval")
	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
	repository := g.must(t, "GET", "/repos/acme/repo-07", "")
	assert.Contains(t, repository, `"description":"Imported"`)
	assert.Contains(t, repository, `"private":true`, "what was not given is left alone")
}
