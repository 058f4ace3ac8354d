package api_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/door/api"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestBothDoorsAreOffUntilConfigured(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	d := desk{r, t, r.AgentToken("triage", "support1", "get_ticket")}
	for _, route := range api.Routes() {
		d.expect(d.call(d.agent.Secret, strings.Replace(route, "{id}", "0", 1), ""), 404, "not_enabled")
	}
	d.expect(d.Call(d.agent.Secret, "POST /mcp", "{}"), 404, "not_enabled")
	require.NoError(t, d.Sim.Command(d.Context(), rig.Lead1, rig.Channel, "/countersign token"))
	d.Told(rig.Lead1, "The HTTP API is off")
}

func TestEveryRouteNeedsAWorkingToken(t *testing.T) {
	d := newDesk(t)
	revoked, expired := d.PersonalToken(rig.Lead1), d.PersonalToken(rig.Lead2)
	require.NoError(t, d.Sim.Command(d.Context(), rig.Lead1, rig.Channel, "/countersign revoke-token "+strings.Split(revoked, "_")[2]))
	d.Told(rig.Lead1, "is revoked")
	d.Clock.Advance(credential.PersonalLife)
	for secret, code := range map[string]string{"": "missing_token", d.agent.Secret + "A": "invalid_token", revoked: "token_revoked", expired: "token_expired"} {
		for _, route := range api.Routes()[1:] {
			d.expect(d.call(secret, strings.Replace(route, "{id}", "0", 1), ""), 401, code)
		}
		d.expect(d.Call(secret, "POST /mcp", "{}"), 401, code)
	}
}

func TestAPersonalTokenIsItsPersonsAlone(t *testing.T) {
	d := newDesk(t)
	secret := d.PersonalToken(rig.Lead2)
	for _, m := range d.Sim.Ephemerals(rig.Lead2) {
		assert.NotContains(t, m.Text, "cs_personal", "the notification text")
	}
	slash := func(user, line, answer string) {
		require.NoError(t, d.Sim.Command(d.Context(), user, rig.Channel, "/countersign "+line))
		d.Told(user, answer)
	}
	slash(rig.Stranger, "token", "only an active person")
	slash(rig.Lead1, "token 91", "to 90 days")
	slash(rig.Lead1, "token soon", "Write the command like this")
	slash(rig.Lead1, "revoke-token "+strings.Split(secret, "_")[2], "Nothing was revoked")
	slash(rig.Support1, "tokens", "the agent token triage")

	d.expect(d.call(secret, "GET /v1/requests", ""), 200, "")
	d.Edit("lead2: {slack: U0LEAD2}", "lead2: {slack: U0OTHER}", "[U0LEAD1, U0LEAD1ALT]", "[U0LEAD1, U0LEAD2]")
	d.expect(d.call(secret, "GET /v1/requests", ""), 401, "token_reassigned")

	d.Bot.Kill()
	assert.NotContains(t, d.Bot.Log(), "cs_")
	require.NoError(t, filepath.WalkDir(d.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		assert.False(t, strings.Contains(string(data), secret[len(secret)-26:]), path)
		return err
	}))
}

func TestEachTokenHasItsOwnRate(t *testing.T) {
	d := newDesk(t, "mcp: true}", "mcp: true, calls_per_minute: 1}")
	began := time.Now()
	d.expect(d.call(d.agent.Secret, "GET /v1/actions", ""), 200, "")
	wait, err := strconv.ParseFloat(d.expect(d.call(d.agent.Secret, "GET /v1/actions", ""), 429, "rate_limited").Header.Get("Retry-After"), 64)
	require.NoError(t, err)
	assert.LessOrEqual(t, wait, 60.0)
	assert.GreaterOrEqual(t, wait, 60-time.Since(began).Seconds(), "the minute, less what has passed")
	d.expect(d.Call(d.agent.Secret, "POST /mcp", "{}"), 429, "rate_limited")
	d.expect(d.call(d.AgentToken("other", "support2", "get_ticket").Secret, "GET /v1/actions", ""), 200, "")
	d.Clock.Advance(time.Minute)
	d.expect(d.call(d.agent.Secret, "GET /v1/actions", ""), 200, "")
}

func TestAnUncertainCommitIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	var lose atomic.Bool
	d := deskOf(t, rig.Options{AroundCommit: func(commit func() error) error {
		if err := commit(); err != nil || !lose.Load() {
			return err
		}
		return errors.New("the answer was lost")
	}})
	d.pending(raise("a", "medium"))
	lose.Store(true)
	d.expect(d.propose(raise("b", "high"), "Idempotency-Key", "k"), 503, "unavailable")
	lose.Store(false)
	d.OutsideThread(d.expect(d.propose(raise("b", "high"), "Idempotency-Key", "k"), 200, "").ID)
	assert.Len(t, d.Audit("proposed"), 2)
}

func TestAWaitIsAnsweredWhenTheServerStops(t *testing.T) {
	d := newDesk(t)
	// The card shows that the call is in its handler.
	request, err := http.NewRequestWithContext(d.Context(),
		http.MethodPost, d.Bot.URL+"/v1/requests?timeout=300", strings.NewReader(raise("a", "high")))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + d.agent.Secret}, "Content-Type": {"application/json"}}
	answered := make(chan int, 1)
	go func() {
		defer close(answered)
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			answered <- response.StatusCode
		}
	}()
	d.OutsideThread("Waiting for approval")
	d.Bot.Stop()
	assert.Equal(t, http.StatusCreated, <-answered)
}

func TestAWrongChoiceIsToldTheRightOnes(t *testing.T) {
	d := newDesk(t)
	id, _ := d.pending(raise("a", "high"))
	lead := d.PersonalToken(rig.Lead1)
	for _, body := range []string{`{}`, `{"choice":"yes"}`} {
		assert.Contains(t, d.expect(d.call(lead, "POST /v1/requests/"+id+"/decisions", body), 422, "malformed").Error.Message, `one of ["approve" `)
	}
}
