package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// linkStranger links the account that the directory does not list to b's sign-in.
func linkStranger(t *testing.T, r *rig.Rig, b *rig.Browser) {
	t.Helper()
	page := b.Post(rig.Leads(r.Slash(rig.Stranger, "link"), "Sign in to link"))
	require.Contains(t, r.Slash(rig.Stranger, regexp.MustCompile(`link \w{4}-\w{4}`).FindString(page.Text())).PlainText(), "now linked")
}

func TestAnOperatorUnlinksResetsAndRestores(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: []string{"leads: [", "leads: [oidc:leads, "}})
	c := r.WithConsole(false)
	r.Start()
	runWell(t, r, "doctor", "ok    identity provider", c.URL+"/console/callback", "auth_time")

	kim := rig.As("kim", "leads")
	b := c.SignIn(kim)
	linkStranger(t, r, b)
	runWell(t, r, "people list", "kim@example.com", rig.Stranger, "leads")
	runWell(t, r, "people unlink "+rig.Stranger, "kim@example.com has no linked")
	runBadly(t, r, "people unlink kim@example.com", "have not linked")
	runBadly(t, r, "people reset lead1", "nobody has signed in")
	assert.Equal(t, 403, b.Get("").Status)

	old, recreated := c.SignIn(rig.As("lead1")), rig.Login{Subject: "recreated", Email: "lead1@example.com"}
	assert.Equal(t, 403, c.Browser().SignIn(recreated).Status)
	runWell(t, r, "people reset lead1", "is forgotten")
	assert.Equal(t, 401, old.Get("").Status)
	assert.Contains(t, c.Browser().SignIn(recreated).Text(), "Person lead1")

	linkStranger(t, r, b)
	assert.Contains(t, c.Browser().SignIn(rig.As("finance1", "leads")).Text(), "Roles finance leads")
	runWell(t, r, "store backup --out night.backup")
	r.Bot.Stop()
	runWell(t, r, restoreIt)
	r.Start()
	assert.Equal(t, 401, b.Get("account").Status)
	listed, _ := r.Run("people", "list", "--json")
	assert.Contains(t, listed, `"person": "finance1"`)
	assert.NotRegexp(t, `"linked"|"groups"`, listed)
	linkStranger(t, r, c.SignIn(kim))

	c.SetDown(true)
	runBadly(t, r, "doctor", "FAIL  identity provider")
}

func TestWhatAResetEndedStaysEnded(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: rig.WithAPI()})
	c := r.WithConsole(false)
	r.Start()
	try := func(secret string) string { return r.Call(secret, "GET /v1/requests", "").Code() }

	lead1 := rig.As("lead1")
	stolen := regexp.MustCompile(`cs_personal_\w+`).FindString(c.SignIn(lead1).Post("tokens", "name", "thief", "days", "90").HTML)
	own := r.PersonalToken(rig.Lead1)
	require.Empty(t, try(stolen))
	runWell(t, r, "store backup --out night.backup")
	runWell(t, r, "people reset lead1", "is forgotten")
	c.SignIn(lead1)
	assert.Equal(t, "token_revoked", try(stolen))
	assert.Empty(t, try(own))

	linkStranger(t, r, c.SignIn(rig.As("kim")))
	linked := r.PersonalToken(rig.Stranger)
	runWell(t, r, "people unlink kim@example.com", "has no linked")
	assert.Equal(t, "token_revoked", try(linked))

	// The backup still has the subject down as lead1.
	r.Bot.Stop()
	runWell(t, r, restoreIt)
	r.Start()
	refused := c.Browser().SignIn(rig.Login{Subject: lead1.Subject, Email: "eve@example.com"})
	assert.Equal(t, 403, refused.Status)
	assert.Contains(t, refused.Text(), "restored from a backup")
	assert.Contains(t, c.Browser().SignIn(lead1).Text(), "lead1")
}
