package e2e

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// newKey has all that Slack or a spreadsheet might make something of. keyMark finds it however it is escaped.
const (
	keyMark = "sk9Qz7unique"
	newKey  = "=" + keyMark + "_*a*`<@U0LEAD1>&amp;https://keys.example.com/x"

	sentToSupport1 = "sent to support1 by direct message"
	notSent        = "could not be sent to support1"
)

const sendingActions = `
actions:
  get_key:
    description: Read the key.
    args: {note: {type: string, optional: true}}
    rules: [{approve: {by: [leads]}}]
    returns: {to: requester}
    run: {sql: {db: helpdesk, query: SELECT secret FROM api_keys}}
  own_key:
    description: Read the key at once.
    rules: [{allow: true}]
    returns: {to: requester}
    run: {sql: {db: helpdesk, query: SELECT secret FROM api_keys}}
  export:
    description: Post rows.
    args: {count: {type: integer}}
    rules: [{allow: true}]
    returns: {to: thread}
    run:
      sql:
        db: helpdesk
        query: >-
          WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < :count)
          SELECT n, secret AS detail FROM s, api_keys ORDER BY n
`

func sendingRig(t *testing.T, opts rig.Options) *rig.Rig {
	t.Helper()
	t.Parallel()
	opts.Edits, opts.Stopped = append([]string{"\nactions:\n", sendingActions}, opts.Edits...), true
	r := rig.New(t, opts)
	r.Exec("CREATE TABLE api_keys (secret TEXT)")
	r.Exec("INSERT INTO api_keys VALUES ('" + newKey + "')")
	r.Start()
	return r
}

func waitDirect(t *testing.T, r *rig.Rig, user string, texts ...string) slacksim.Message {
	t.Helper()
	m, err := r.Sim.WaitChannel(r.Context(), r.Sim.DM(user), rig.Is(rig.Notice, texts...))
	require.NoError(t, err)
	return m
}

func withKey(messages []slacksim.Message) []slacksim.Message {
	return slices.DeleteFunc(messages, func(m slacksim.Message) bool {
		return !strings.Contains(fmt.Sprintf("%s %s %s", m.Text, m.Blocks, m.Files), keyMark)
	})
}

// assertKeyIsGone stops the bot.
func assertKeyIsGone(t *testing.T, r *rig.Rig) {
	t.Helper()
	assert.NotContains(t, string(r.StoredWithJobs()), keyMark)
	assert.NotContains(t, r.Bot.Log(), keyMark)
}

func TestAKeyReachesOnlyThePersonWhoAskedForIt(t *testing.T) {
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch last := p.Last(); {
		case strings.Contains(last, `"sending"`):
			a.Say("It is on its way.")
		case strings.Contains(last, "my key"):
			a.Call("get_key", "{}")
		case strings.Contains(last, "go on"):
			a.Call("careful", "{}")
		case strings.Contains(last, `"careful"`):
			a.Say("Careful: " + last)
		default:
			a.Say("Noted.")
		}
	})
	r := sendingRig(t, rig.Options{Model: model, Edits: []string{"  own_key:", `  careful:
    description: Only in a trusted thread.
    rules: [{when: thread.untrusted, deny: Tainted.}, {deny: Clean.}]
    run: {sql: {db: helpdesk, query: SELECT 1 AS one}}
  own_key:`}})
	thread := r.Ask(rig.Support1, "hello")
	thread.Wait(rig.Agent, "Noted.")
	thread.Ask(rig.Lead1, "my key, please")
	r.Click(rig.Lead2, thread.Wait(rig.Card, "Result goes to: lead1 by direct message"), "Approve")

	m := waitDirect(t, r, rig.Lead1, newKey)
	assert.Empty(t, slices.Concat(m.Pings, m.Unfurls))
	assert.NotContains(t, m.Text, keyMark, "a notification shows on a locked phone")
	thread.Wait(rig.Card, "was sent to lead1 by direct message")
	thread.Wait(rig.Agent, "on its way")
	assert.Contains(t, model.Newest().Last(), "You will not see it")
	thread.Ask(rig.Lead1, "go on")
	thread.Wait(rig.Agent, "Careful", "Clean.")

	assert.Len(t, withKey(r.Sim.Export()), 1)
	for _, p := range model.Prompts() {
		assert.NotContains(t, p.Body, keyMark)
	}
	assertKeyIsGone(t, r)
	sent := r.Audit("result_sent")
	require.Len(t, sent, 1)
	assert.Equal(t, rig.Lead1, sent[0].Account)
}

func TestAResultIsSentOnceInATurn(t *testing.T) {
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Count(p.Text(), "You will not see it") < 2 {
			a.Call("export", `{"count":2}`)
		} else {
			a.Say("Done.")
		}
	})
	r := sendingRig(t, rig.Options{Model: model})
	r.Ask(rig.Support1, "export").Wait(rig.Agent, "Done.")
	assert.Len(t, withKey(r.Sim.Export()), 1)
}

func TestRowsArePostedAsATableOrAFile(t *testing.T) {
	r := sendingRig(t, rig.Options{})
	thread := r.Ask(rig.Support1, "export count=3")
	thread.Wait(rig.Notice, "Rows: 3", "n | detail", "3 | "+newKey)
	thread.Wait(rig.Agent, "sent to the thread")

	thread.Ask(rig.Support1, "export count=10001")
	notice := thread.Wait(rig.Notice, "Rows: 10000", "found more than these 10000 rows")
	messages := withKey(r.Sim.Thread(rig.Channel, thread.Root.TS))
	require.Len(t, messages, 2)
	file := messages[1].Files[0]
	assert.Contains(t, notice.PlainText(), file.Name)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(file.Content), "\ufeff"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 10001)
	assert.Equal(t, [][]string{{"n", "detail"}, {"10000", "'" + newKey}}, [][]string{rows[0], rows[10000]})
	thread.Drain(rig.Support1)
	assertKeyIsGone(t, r)
}

func TestAnAdHocQueryHasTheLargerLimit(t *testing.T) {
	r := sendingRig(t, rig.Options{Edits: []string{"  own_key:", `  run_sql:
    description: Run a statement.
    args: {sql: {type: string}}
    rules: [{approve: {by: [leads]}}]
    returns: {to: thread}
    run: {sql: {db: helpdesk, statement: sql, max_rows: 1}}
  own_key:`}})
	thread := runSQL(r, "SELECT a.id FROM tickets a, tickets b, tickets c, tickets d, tickets e")
	r.Click(rig.Lead2, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Notice, "Rows: 1024", ".csv")
}

func TestOnlyAnActionThatSendsItsResultNeedsTheScope(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Socket: true, Stopped: true, Workspace: func(c *slacksim.Config) { c.Scopes = []string{"chat:write"} }})
	check := func(needed bool) {
		for _, command := range []string{"manifest", "doctor"} {
			output, _ := r.Run(command)
			assert.Contains(t, output, "im:write")
			assert.Equal(t, needed, strings.Contains(output, "files:write"), output)
		}
	}
	check(false)
	r.Edit("  get_ticket:\n", "  get_ticket:\n    returns: {to: thread}\n")
	check(true)
}

func TestWithoutTheScopeTheFirstRowsArePosted(t *testing.T) {
	r := sendingRig(t, rig.Options{})
	r.Sim.Fail("files.getUploadURLExternal", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always})
	thread := r.Ask(rig.Support1, "export count=1000")
	thread.Wait(rig.Notice, "Rows: 1000", "Only its first rows were sent", "files:write")
	thread.Wait(rig.Notice, "| "+newKey)
}

func TestAKeyThatAMessageWouldRespellAlsoComesAsAFile(t *testing.T) {
	r := sendingRig(t, rig.Options{})
	r.Exec("UPDATE api_keys SET secret = 'a\t" + keyMark + "'")
	r.Ask(rig.Support1, "own_key")
	waitDirect(t, r, rig.Support1, ".txt", "⟨tab⟩")
	assert.Equal(t, "a\t"+keyMark, string(withKey(r.Sim.Export())[0].Files[0].Content))
}

func TestSomeoneWhoIsNoLongerAReaderGetsNothing(t *testing.T) {
	r := sendingRig(t, rig.Options{Edits: []string{
		"\ndatabases:", "\nlabels:\n  keys: {readers: [keepers]}\ndatabases:", "\nroles:\n", "\nroles:\n  keepers: [support1, lead2]\n",
		"  own_key:\n", "  own_key:\n    label: keys\n",
	}})
	lift := r.Sim.Fail("chat.postMessage", slacksim.Fault{Error: "internal_error", Times: slacksim.Always, Match: func(call slacksim.Call) bool {
		return strings.Contains(call.Params.Get("blocks"), keyMark)
	}})
	thread := r.Say(slacksim.Post{User: rig.Support1, Channel: r.Sim.DM(rig.Support1), Text: "own_key"})
	thread.Wait(rig.Agent, sentToSupport1)
	r.Bot.Kill()
	r.Edit("keepers: [support1, lead2]", "keepers: [lead2]")
	lift()
	r.Start()
	thread.Wait(rig.Notice, notSent, "no longer a reader")
	assert.Empty(t, withKey(r.Sim.Export()))
	assertKeyIsGone(t, r)
}

func TestACrashNeitherLosesNorRepeatsAResult(t *testing.T) {
	for _, c := range []struct{ method, ask string }{{"chat.postMessage", "own_key"}, {"files.completeUploadExternal", "export count=500"}} {
		for _, landed := range []bool{false, true} {
			t.Run(fmt.Sprint(c.method, "/", landed), func(t *testing.T) {
				r := sendingRig(t, rig.Options{})
				met := make(chan struct{}, 1)
				lift := r.Sim.Fail(c.method, slacksim.Fault{Hold: make(chan struct{}), Landed: landed, Times: slacksim.Always, Match: func(call slacksim.Call) bool {
					if call.Method == "chat.postMessage" && call.Channel == rig.Channel {
						return false
					}
					met <- struct{}{}
					return true
				}})
				thread := r.Ask(rig.Support1, c.ask)
				<-met
				for revision := uint64(0); landed && len(withKey(r.Sim.Export())) == 0; {
					var err error
					revision, err = r.Sim.Watch(r.Context(), revision)
					require.NoError(t, err)
				}
				require.Contains(t, string(r.StoredWithJobs()), keyMark, "it waits in its job")
				lift()
				r.Start()
				// This result is behind the first in its lane.
				r.Exec("UPDATE api_keys SET secret = 'second'")
				thread.Ask(rig.Support1, strings.Replace(c.ask, "500", "1", 1))
				if c.ask == "own_key" {
					waitDirect(t, r, rig.Support1, "second")
				} else {
					thread.Wait(rig.Notice, "second")
				}
				assert.Len(t, withKey(r.Sim.Export()), 1)
				assertKeyIsGone(t, r)
			})
		}
	}
}

func TestAResultThatCannotBeDeliveredIsDropped(t *testing.T) {
	failDirect := func(r *rig.Rig, code string, then func()) {
		r.Sim.Fail("chat.postMessage", slacksim.Fault{Error: code, Times: slacksim.Always, Match: func(call slacksim.Call) bool {
			isResult := strings.Contains(call.Params.Get("blocks"), keyMark)
			if isResult {
				then()
			}
			return isResult
		}})
	}
	for why, arrange := range map[string]func(*rig.Rig){
		"refused it (messages_tab_disabled)": func(r *rig.Rig) { failDirect(r, "messages_tab_disabled", func() {}) },
		"tried for an hour": func(r *rig.Rig) {
			failDirect(r, "internal_error", func() { r.Clock.Advance(61 * time.Minute) })
		},
		"no longer active": func(r *rig.Rig) {
			failDirect(r, "internal_error", func() { assert.NoError(t, r.Sim.Deactivate(r.Context(), rig.Support1)) })
		},
	} {
		t.Run(why, func(t *testing.T) {
			r := sendingRig(t, rig.Options{})
			arrange(r)
			thread := r.Ask(rig.Support1, "get_key")
			r.Click(rig.Lead2, thread.Wait(rig.Card), "Approve")
			thread.Wait(rig.Notice, notSent, why)
			thread.Wait(rig.Card, notSent)
			assert.Empty(t, withKey(r.Sim.Export()))
			assertKeyIsGone(t, r)
			assert.Len(t, r.Audit("result_not_sent"), 1)
		})
	}
}

func TestNoErrorQuotesAResult(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(map[string]int{"/made": http.StatusCreated, "/unclear": http.StatusInternalServerError, "/read": http.StatusConflict}[r.URL.Path])
		_, _ = fmt.Fprintf(w, `{"message":%q}`, keyMark)
	}))
	t.Cleanup(service.Close)
	action := func(name, run string) string {
		return "  " + name + ": {description: A key., rules: [{allow: true}], returns: {to: requester}, run: " + run + "}\n"
	}
	r := sendingRig(t, rig.Options{Edits: []string{
		"\ndatabases:", "\nservices:\n  keys: {base_url: \"" + service.URL + "\"}\ndatabases:",
		"  own_key:", action("bad_select", `{http: {service: keys, method: POST, url: /made}, select: "value[value.message]"}`) +
			action("unclear", "{http: {service: keys, method: POST, url: /unclear}}") + action("bad_read", "{http: {service: keys, method: GET, url: /read}}") + "  own_key:",
	}})
	thread := r.Ask(rig.Support1, "bad_select")
	thread.Wait(rig.Agent, "was applied", notSent, "select")
	thread.Wait(rig.Notice, notSent, "no copy")
	r.Ask(rig.Support1, "unclear").Wait(rig.Agent, "unknown outcome", "may quote the result")
	r.Ask(rig.Support1, "bad_read").Wait(rig.Agent, "not applied", "may quote the result")
	waitDirect(t, r, rig.Support1, "Its error", "500")
	waitDirect(t, r, rig.Support1, "Its error", "409", keyMark)
	assert.Empty(t, withKey(slices.DeleteFunc(r.Sim.Export(), func(m slacksim.Message) bool { return m.Channel != rig.Channel })))
	assert.NotContains(t, string(r.Stored()), keyMark)
	assert.NotContains(t, r.Bot.Log(), keyMark)
}

func TestAResultLostInACrashIsNeverCalledSent(t *testing.T) {
	var armed atomic.Bool
	var r *rig.Rig
	r = sendingRig(t, rig.Options{
		Edits: []string{"  own_key:", "  rotate: {description: Rotate., rules: [{approve: {by: [leads]}}], returns: {to: requester}, run: {sql: {db: helpdesk, exec: [DELETE FROM api_keys]}}}\n  own_key:"},
		AroundCommit: func(commit func() error) error {
			if armed.Load() && r.Value("SELECT count(*) FROM api_keys") == "0" {
				return assert.AnError
			}
			return commit()
		},
	})
	thread := r.Ask(rig.Support1, "rotate")
	card := thread.Wait(rig.Card)
	armed.Store(true)
	r.Click(rig.Lead2, card, "Approve")
	r.Bot.WaitLog(assert.AnError.Error())
	r.Bot.Kill()
	armed.Store(false)
	r.Start()
	thread.Wait(rig.Card, "Applied", notSent, "lost")
	thread.Wait(rig.Notice, notSent, "lost")
	thread.Wait(rig.Agent, notSent)
}

func TestAnOutsideAgentCannotSendResultsWithoutEnd(t *testing.T) {
	r := sendingRig(t, rig.Options{Edits: rig.WithAPI()})
	token := r.AgentToken("builder", "support1", "own_key").Secret
	plan := `{"items":[` + strings.TrimSuffix(strings.Repeat(`{"steps":[{"action":"own_key","arguments":{}}]},`, 100), ",") + `]}`
	assert.Equal(t, "refused", r.Call(token, "POST /v1/plans", plan).Code())
}

func TestEachStepOfAnOutsideAgentsPlanGoesToItsOwner(t *testing.T) {
	r := sendingRig(t, rig.Options{Edits: rig.WithAPI()})
	token := r.AgentToken("builder", "support1", "get_key", "export").Secret
	plan := r.Call(token, "POST /v1/plans", `{"items":[{"steps":[{"action":"get_key","arguments":{}},{"action":"export","arguments":{"count":1000}}]}]}`)
	require.Equal(t, approvals.Pending, plan.State, "%s", plan.Body)
	thread := r.OutsideThread("support1 by direct message")
	r.Click(rig.Lead2, thread.Wait(rig.Card, "support1 by direct message"), "Approve")
	waitDirect(t, r, rig.Support1, newKey)
	thread.Wait(rig.Notice, "Rows: 1000")
	thread.Wait(rig.Card, "was "+sentToSupport1, "was sent to the thread")

	plan = r.Call(token, "GET /v1/requests/"+plan.ID, "")
	assert.Equal(t, approvals.ResultDelivery{To: approvals.ToRequester, Person: "support1", State: approvals.ResultSent}, plan.Items[0].Steps[0].ResultDelivery)
	assert.NotContains(t, string(plan.Body), keyMark)
	assertKeyIsGone(t, r)
}

func TestARestoreDoesNotCallAResultLostThatMayHaveArrived(t *testing.T) {
	r := sendingRig(t, rig.Options{Edits: []string{
		"  own_key:", "  rotate: {description: Rotate., rules: [{approve: {by: [leads]}}], returns: {to: requester}, run: {sql: {db: helpdesk, exec: [DELETE FROM api_keys]}}}\n  own_key:",
	}})
	thread := r.Ask(rig.Support1, "rotate")
	card := thread.Wait(rig.Card)
	thread.Drain(rig.Support1)
	runWell(t, r, backUp)
	r.Click(rig.Lead2, card, "Approve")
	waitDirect(t, r, rig.Support1, "Result of")
	r.Bot.Stop()
	runWell(t, r, restoreIt, "1 applied since")
	r.Start()
	thread.Wait(rig.Card, "Applied", "may have been sent before")
}

func TestTheErrorOfALaterStepInATransactionReachesItsRecipient(t *testing.T) {
	write := func(name, value string) string {
		return "  " + name + ": {description: Write., rules: [{allow: true}], returns: {to: requester}, run: {sql: {db: helpdesk, exec: [INSERT INTO counts VALUES (" + value + ")]}}}\n"
	}
	r := sendingRig(t, rig.Options{Edits: rig.WithAPI("  own_key:", write("good", "1")+write("bad", "NULL")+"  own_key:")})
	r.Exec("CREATE TABLE counts (n INTEGER CONSTRAINT n_is_given CHECK (n IS NOT NULL))")
	token := r.AgentToken("builder", "support1", "good", "bad").Secret
	r.Call(token, "POST /v1/plans", `{"items":[{"steps":[{"action":"good","arguments":{}},{"action":"bad","arguments":{}}]}]}`)
	waitDirect(t, r, rig.Support1, "No result from", "n_is_given")
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM counts"))
}
