package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// deliver posts body as Slack would, but with the given secret and time.
func deliver(t *testing.T, r *rig.Rig, secret string, at time.Time, body string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, r.Bot.EventsURL(), strings.NewReader(body))
	require.NoError(t, err)
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	if secret != "unsigned" {
		request.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
		request.Header.Set("X-Slack-Request-Timestamp", fmt.Sprint(at.Unix()))
	}
	if strings.HasPrefix(body, "payload=") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}

func TestBadDeliveriesChangeNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	slack, now := r.Sim.Config(), time.Now()
	secret := slack.SigningSecret
	event := func(team, app string) string {
		return fmt.Sprintf(`{"type":"event_callback","team_id":%q,"api_app_id":%q,"event":{"type":"app_mention","user":%q,"channel":%q,"ts":"1.000001","text":%q}}`,
			team, app, rig.Support1, rig.Channel, r.Mention("refund ticket_id=TKT-1 amount_cents=100"))
	}
	refund := event(slack.TeamID, slack.AppID)

	for name, c := range map[string]struct {
		secret string
		at     time.Time
		body   string
		status int
	}{
		"no signature":         {"unsigned", now, refund, 401},
		"wrong secret":         {"another secret", now, refund, 401},
		"empty secret":         {"", now, refund, 401},
		"old":                  {secret, now.Add(-6 * time.Minute), refund, 401},
		"from the future":      {secret, now.Add(10 * time.Minute), refund, 401},
		"empty":                {secret, now, "", 400},
		"cut off":              {secret, now, refund[:len(refund)-2], 400},
		"not an object":        {secret, now, "[1]", 400},
		"no event":             {secret, now, `{"type":"event_callback","event":7}`, 400},
		"no timestamp":         {secret, now, strings.Replace(refund, "1.000001", "", 1), 400},
		"form that is no JSON": {secret, now, "payload=" + url.QueryEscape("{nope"), 400},
		"form with no user":    {secret, now, "payload=" + url.QueryEscape(`{"type":"block_actions"}`), 400},
		"another workspace":    {secret, now, event("T0OTHER", slack.AppID), 403},
		"another app":          {secret, now, event(slack.TeamID, "A0OTHER"), 403},
		"over 1 MiB":           {secret, now, refund + strings.Repeat(" ", 1<<20+1-len(refund)), 413},
	} {
		assert.Equal(t, c.status, deliver(t, r, c.secret, c.at, c.body), name)
	}
	require.Empty(t, r.Audit("session_opened"))
	require.Equal(t, "0", r.Value(countRefunds))

	r.Start()
	assert.Equal(t, 200, deliver(t, r, secret, now, refund+strings.Repeat(" ", 1<<20-len(refund))), "the same delivery, done right")
	assert.Len(t, r.Audit("session_opened"), 1)
}

func TestAWrongConfigurationIsRefused(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Stopped: true})
	output, code := r.Run("check", "--config", r.ConfigPath)
	require.Zero(t, code, output)

	r.Edit("idle_end:", "idle_ned:", "by: [leads]", "by: [leeds]", `After: "{{.args.priority}}"`, `After: "{{.args.note}}"`)
	text, err := os.ReadFile(r.ConfigPath)
	require.NoError(t, err)
	for _, command := range []string{"check", "serve"} {
		output, code := r.Run(command, "--config", "countersign.yaml")
		assert.Equal(t, 1, code)
		for mistake, advice := range map[string]string{"idle_ned": "idle_end", "leeds": "leads", ".args.note": "leave it out"} {
			line := 1 + bytes.Count(text[:bytes.Index(text, []byte(mistake))], []byte("\n"))
			assert.Regexp(t, fmt.Sprintf(`(?m)^countersign.yaml:%d: .*%s`, line, advice), output)
		}
	}
	assert.NoDirExists(t, filepath.Join(r.Dir, "data"))
}

func TestASecondProcessOnTheStoreExits(t *testing.T) {
	if rig.OnPostgres {
		t.Skip("replicas may share PostgreSQL")
	}
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	output, code := r.Run("serve")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "in use by another process")
	r.Ask(rig.Support1, "get_ticket ticket_id=TKT-1").Wait(rig.Agent, "Box arrived crushed")
}

func TestAuditVerifyCatchesAnEditedRecord(t *testing.T) {
	if rig.OnPostgres {
		t.Skip("this edits the bbolt file; the store's own tests edit both")
	}
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true})
	r.Ask(rig.Support1, "refund ticket_id=TKT-1 amount_cents=1234").Wait(rig.Agent, "was applied")
	r.Bot.Stop()

	path := filepath.Join(r.Dir, "data", "countersign.db")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(`"amount_cents":1234`), []byte(`"amount_cents":1000`)), 0o600))
	for _, command := range []string{"verify", "export"} {
		output, code := r.Run("audit", command)
		assert.Equal(t, 1, code)
		assert.Contains(t, output, "record 3 does not match its hash")
	}
}
