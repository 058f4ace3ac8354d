//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// hire makes a member of acme who owns one repository.
func (g *gitea) hire(t *testing.T, user, repository string) {
	g.must(t, "POST", "/admin/users", fmt.Sprintf(`{"username":%q,"email":"%[1]s@example.com","password":"dummy-password"}`, user))
	var team struct{ ID int }
	require.NoError(t, json.Unmarshal([]byte(g.must(t, "POST", "/orgs/acme/teams", `{"name":"`+user+`","permission":"write","units":["repo.code"]}`)), &team))
	g.must(t, "PUT", fmt.Sprintf("/teams/%d/members/%s", team.ID, user), "")
	g.must(t, "POST", "/admin/users/"+user+"/repos", `{"name":"`+repository+`"}`)
}

// An employee is what Gitea holds of someone.
type employee struct{ account, blocked, member, ownsRepository bool }

func (g *gitea) employee(t *testing.T, user, repository string) employee {
	status, account := g.call(t, "GET", "/users/"+user, "")
	membership, _ := g.call(t, "GET", "/orgs/acme/members/"+user, "")
	owned, _ := g.call(t, "GET", "/repos/"+user+"/"+repository, "")
	return employee{status == http.StatusOK, strings.Contains(account, `"prohibit_login":true`), membership == http.StatusNoContent, owned == http.StatusOK}
}

// offboarding is the item that the example describes.
func offboarding(user, repository string) string {
	return fmt.Sprintf(`{"steps":[
		{"action":"block_sign_in","arguments":{"user":%[1]q}},
		{"action":"transfer_repository","arguments":{"user":%[1]q,"repository":%[2]q}},
		{"action":"remove_from_organization","arguments":{"user":%[1]q}},
		{"action":"delete_account","arguments":{"user":%[1]q}}]}`, user, repository)
}

func TestOffboardingInARealGitea(t *testing.T) {
	t.Parallel()
	g := startGitea(t)
	g.must(t, "POST", "/admin/users/admin1/orgs", `{"username":"acme"}`)
	r := httpExample(t, "gitea-offboarding.yaml", rig.Options{}, "GITEA_URL="+g.url, "GITEA_TOKEN="+g.token)
	propose := func(items ...string) *rig.Thread {
		return r.Ask(rig.Support1, approvals.PlanAction+` {"items":[`+strings.Join(items, ",")+`]}`)
	}
	// approve returns the card as it is once the plan has ended.
	approve := func(thread *rig.Thread, headline string) string {
		r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
		card := thread.Wait(rig.Card, headline)
		require.Len(t, thread.All(rig.Card), 1)
		return card.PlainText()
	}
	employed, gone := employee{account: true, member: true, ownsRepository: true}, employee{}

	// Gitea itself refuses the deletion unless the two steps before it have been applied.
	g.hire(t, "dana", "tools")
	status, _ := g.call(t, "DELETE", "/admin/users/dana", "")
	require.Equal(t, http.StatusUnprocessableEntity, status)
	thread := propose(offboarding("dana", "tools"))
	t.Log(thread.Wait(rig.Card).PlainText())
	assert.Equal(t, employed, g.employee(t, "dana", "tools"), "before the approval")
	t.Log(approve(thread, "Applied."))
	assert.Equal(t, gone, g.employee(t, "dana", "tools"))
	g.must(t, "GET", "/repos/acme/tools", "")

	// Kim's repository has a name that acme now has too. Lee's item does not depend on Kim's.
	g.hire(t, "kim", "tools")
	g.hire(t, "lee", "notes")
	card := approve(propose(offboarding("kim", "tools"), offboarding("lee", "notes")), "Partly applied")
	t.Log(card)
	assert.Equal(t, employee{account: true, blocked: true, member: true, ownsRepository: true}, g.employee(t, "kim", "tools"))
	assert.Equal(t, gone, g.employee(t, "lee", "notes"))
	for _, want := range []string{"Applied: steps 1, 5-8", "Failed: step 2", "Never begun: steps 3-4", "repository already exists"} {
		assert.Contains(t, card, want)
	}

	thread = propose(offboarding("admin1", "nothing"))
	thread.Wait(rig.Agent, "That is an administrator", "There is no such repository", "That is an owner of acme")
	propose(offboarding("dana", "tools")).Wait(rig.Agent, "There is no such account", "not in acme")
	assert.Empty(t, thread.All(rig.Card))
}
