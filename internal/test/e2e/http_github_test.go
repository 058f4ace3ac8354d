package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var (
	shownCommit  = strings.Repeat("a1", 20)
	pushedCommit = strings.Repeat("b2", 20)
	mergeCommit  = strings.Repeat("c3", 20)
)

// A github has one pull request. As GitHub documents, a merge gives 409 if its sha is not
// the head, and 405 if it cannot be done.
type github struct {
	sync.Mutex
	head, merged string
	comments     int
	lastMoment   string // a commit that is pushed just as a merge arrives
}

func (g *github) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.Lock()
	defer g.Unlock()
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer dummy-github-token", r.Header.Get("X-GitHub-Api-Version") != "2022-11-28":
		respond(w, 401, `{"message":"Bad credentials"}`)
	case route == "GET /repos/acme/shop/pulls/7":
		respond(w, 200, fmt.Sprintf(`{"number":7,"state":%q,"title":"Speed up checkout","draft":false,"comments":%d,"mergeable":null,
			"user":{"login":"octocat"},"head":{"ref":"fast","sha":%q},"base":{"ref":"main"}}`, map[bool]string{true: "open", false: "closed"}[g.merged == ""], g.comments, g.head))
	case route == "PUT /repos/acme/shop/pulls/7/merge":
		g.merge(w, r)
	default:
		respond(w, 404, `{"message":"Not Found"}`)
	}
}

func (g *github) merge(w http.ResponseWriter, r *http.Request) {
	if g.lastMoment != "" {
		g.head = g.lastMoment
	}
	var asked struct{ SHA string }
	switch err := json.NewDecoder(r.Body).Decode(&asked); {
	case err != nil, g.merged != "":
		respond(w, 405, `{"message":"Pull Request is not mergeable"}`)
	case asked.SHA != "" && asked.SHA != g.head:
		respond(w, 409, `{"message":"Head branch was modified. Review and try the merge again."}`)
	default:
		g.merged = g.head
		respond(w, 200, `{"sha":"`+mergeCommit+`","merged":true,"message":"Pull Request successfully merged"}`)
	}
}

func TestMergeExampleMergesOnlyTheCommitThatWasShown(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*github)
		card      []string
		merged    string
		calls     int
	}{
		"a comment":                  {func(g *github) { g.comments++ }, []string{"Applied", "Merged as " + mergeCommit}, shownCommit, 1},
		"a push":                     {func(g *github) { g.head = pushedCommit }, []string{"Stale", pushedCommit}, "", 0},
		"a push after the last look": {func(g *github) { g.lastMoment = pushedCommit }, []string{"Failed", "Head branch was modified"}, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			vendor := &github{head: shownCommit}
			api := newStandIn(t, vendor.ServeHTTP)
			r := httpExample(t, "merge-pull-request.yaml", rig.Options{Binary: true}, "GITHUB_API_URL="+api.URL, "GITHUB_TOKEN=dummy-github-token")
			thread := r.Ask(rig.Support1, "merge number=7")
			card := thread.Wait(rig.Card, "Merge pull request 7", "Speed up checkout", shownCommit)
			assert.Contains(t, string(card.Blocks), "https://github.com/acme/shop/pull/7/files/"+shownCommit)

			vendor.Lock()
			c.meanwhile(vendor)
			vendor.Unlock()
			r.Click(rig.Lead1, card, "Approve")
			thread.Wait(rig.Card, c.card...)

			vendor.Lock()
			defer vendor.Unlock()
			assert.Equal(t, c.merged, vendor.merged)
			require.Len(t, api.calls(), c.calls)
			for _, call := range api.calls() {
				assert.JSONEq(t, `{"sha":"`+shownCommit+`","merge_method":"squash"}`, call.body)
			}
		})
	}
}
