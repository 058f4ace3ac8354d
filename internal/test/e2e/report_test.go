package e2e

import (
	"archive/zip"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var (
	columnGap  = regexp.MustCompile(`  +`)
	fewSeconds = regexp.MustCompile(`\b[12]?\d s\b`)
)

// reportOf runs the command, and marks its columns. Only the wall clock says how many seconds a decision took.
func reportOf(t *testing.T, r *rig.Rig, flags string) string {
	t.Helper()
	return fewSeconds.ReplaceAllString(columnGap.ReplaceAllString(runWell(t, r, "report "+flags), " | "), "seconds")
}

// These figures were worked out from [newCardHistory] without running it. The times to decide are, in minutes:
//
//	add_note 1: 6        add_note 2: 0 ten times, 7       set_priority 4: 5 15
//	credit 1: 30         credit 3: 2 3 4 8 10 12 120      credit former 3: 50
//
// The first plan took 12 for credit and 15 for set_priority, and is one card of 15 in the total.
const historyReport = `Requests in the audit log:

ACTION | RULE | CARDS | APPROVED | PARTLY | DENIED | EXPIRED | OTHER | OPEN | MEDIAN | P90 | ALLOWED | GRANTED
(all) | all | 29 | 18 (62%) | 1 (4%) | 4 (14%) | 2 (7%) | 3 (10%) | 1 (3%) | 2 min | 30 min | 2 | 1
credit | all | 14 | 5 (36%) | 1 (7%) | 4 (29%) | 1 (7%) | 2 (14%) | 1 (7%) | 10 min | 2 h | 2 | 0
credit | 1 | 1 | 1 (100%) | 0 | 0 | 0 | 0 | 0 | 30 min | 30 min | 0 | 0
credit | 2 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | - | - | 2 | 0
credit | 3 | 11 | 3 (27%) | 1 (9%) | 4 (37%) | 1 (9%) | 2 (18%) | 0 | 8 min | 2 h | 0 | 0
credit | 4 | 1 | 0 | 0 | 0 | 0 | 0 | 1 (100%) | - | - | 0 | 0
credit | former 3 | 1 | 1 (100%) | 0 | 0 | 0 | 0 | 0 | 50 min | 50 min | 0 | 0
add_note | all | 13 | 12 (92%) | 0 | 0 | 1 (8%) | 0 | 0 | seconds | 6 min | 0 | 1
add_note | 1 | 2 | 1 (50%) | 0 | 0 | 1 (50%) | 0 | 0 | 6 min | 6 min | 0 | 0
add_note | 2 | 11 | 11 (100%) | 0 | 0 | 0 | 0 | 0 | seconds | seconds | 0 | 1
set_priority | 4 | 3 | 2 (67%) | 0 | 0 | 0 | 1 (33%) | 0 | 5 min | 15 min | 0 | 0

ACTION | RULE | NEEDS | WHEN
credit | 1 | 1 of leads | args.amount == 500
credit | 2 | - | args.amount <= 10
credit | 3 | 1 of finance | args.amount <= 100
credit | 4 | 2 of finance or leads | -
credit | former 3 | 2 of finance | -
add_note | 1 | 1 of leads and 1 of finance | args.text == "both"
add_note | 2 | 1 of leads | -
set_priority | 4 | 1 of leads | -

APPROVER | DECISIONS
lead1 | 11 (38%)
finance1 | 8 (27%)
lead2 | 6 (21%)
finance2 | 4 (14%)

Cards under rule 2 of add_note are always approved, 10 of 11 in under 30 seconds. They may need no card, or a closer look.
lead1 made 10 of the 11 decisions under rule 2 of add_note.
`

const historyTotal = `{
	"cards": 29, "approved": 18, "partly_approved": 1, "denied": 4, "expired": 2, "cancelled": 1, "stale": 1, "undeliverable": 1, "open": 1,
	"allowed": 2, "granted": 1,
	"time_to_decide": {"cards": 22, "median_seconds": 120, "p90_seconds": 1800, "bands": [
		{"from_seconds": 0, "cards": 10}, {"from_seconds": 30, "cards": 3}, {"from_seconds": 300, "cards": 8},
		{"from_seconds": 3600, "cards": 1}, {"from_seconds": 28800, "cards": 0}, {"from_seconds": 86400, "cards": 0}]}}`

func TestTheReportMatchesAHistoryWorkedOutByHand(t *testing.T) {
	t.Parallel()
	h := newCardHistory(t)
	assert.Equal(t, historyReport, reportOf(t, h.Rig, ""))

	printed := runWell(t, h.Rig, "report --json")
	var parts struct{ Total json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(printed), &parts))
	assert.JSONEq(t, historyTotal, string(parts.Total))

	page := h.SignIn(rig.As("lead1")).Get("report")
	for _, text := range []string{
		"29 cards Median 2 min 90th percentile 30 min Allowed with no card 2 Granted with no card 1",
		"62% approved (18) 4% partly (1) 14% denied (4) 7% expired (2) 10% other (3) 3% open (1)",
		"Under 30 s 10 30 s to 5 min 3 5 min to 1 h 8 1 h to 8 h 1 8 h to 1 d 0 1 d or more 0",
		"lead1 11 (38%) finance1 8 (27%) lead2 6 (21%) finance2 4 (14%)",
		"Rule 3 When args.amount <= 100 Needs 1 of finance 11 cards 27% approved (3) 9% partly (1) 37% denied (4) 9% expired (1) 18% other (2) Median 8 min 90th percentile 2 h",
		"rule 2 of add_note are always approved", "lead1 made 10 of the 11",
	} {
		assert.Contains(t, page.Text(), text)
	}
	assert.Contains(t, page.HTML, `<rect class="denied" fill="url(#denied)" x="65.52%" width="13.79%"`, "4 of 29 cards, after 19")
	assert.NotRegexp(t, `private-words|TKT-|Wrong part`, printed+page.HTML, "arguments and facts")

	h.Bot.Stop()
	assert.Equal(t, historyReport, reportOf(t, h.Rig, ""))

	// The second day has two plans, two cards that the edit met, and one that is open.
	const withPlan, without = "(all) | all | 5 | 1 (20%) | 1 (20%) | 1 (20%) | 0 | 1 (20%) | 1 (20%) | 30 min | 2 h | 1 | 0\n",
		"(all) | all | 4 | 1 (25%) | 0 | 1 (25%) | 0 | 1 (25%) | 1 (25%) | 30 min | 2 h | 0 | 0\n"
	secondDay := reportOf(t, h.Rig, "--since "+h.secondDay)
	assert.Contains(t, secondDay, withPlan)
	assert.Contains(t, secondDay, "credit | 3 | 1 of finance | args.amount <= 100\n")
	assert.Contains(t, secondDay, "Too few cards have been decided to show a pattern.")
	for _, proposal := range h.Audit("proposed") {
		if proposal.Request == h.firstPlan {
			at := proposal.Time.In(time.FixedZone("", 2*60*60))
			assert.Contains(t, reportOf(t, h.Rig, "--since "+at.Format(time.RFC3339Nano)), withPlan)
			assert.Contains(t, reportOf(t, h.Rig, "--since "+at.Add(1).Format(time.RFC3339Nano)), without)
			return
		}
	}
	t.Error("the plan is not in the log")
}

func TestAnApprovalSaysWhetherItMetTheQuorum(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: []string{"actions:\n", reportedActions}})
	h := &cardHistory{Rig: r, t: t}
	plan := h.card(`countersign_plan {"items":[{"steps":[{"action":"credit","arguments":{"amount":20}},{"action":"add_note","arguments":{"text":"both"}}]}]}`)
	plan.Ask(rig.Finance1, "approve "+plan.id)
	r.Told(rig.Finance1, "still need someone else's approval")
	h.card("add_note text=both").after(0, rig.Lead1, "approve", "so far by: lead1").after(0, rig.Lead2, "approve", "so far by: lead1, lead2").
		after(0, rig.Finance1, "approve", "Applied")

	var said []string
	for line := range strings.Lines(runWell(t, r, "audit export --event decision")) {
		var entry struct {
			Record struct {
				Action    string
				QuorumMet json.RawMessage `json:"quorum_met"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(line), &entry))
		said = append(said, entry.Record.Action+"="+string(entry.Record.QuorumMet))
	}
	assert.Equal(t, "countersign_plan= credit=true add_note=false add_note=false add_note=false add_note=true", strings.Join(said, " "))
}

func TestTheReportOfAnEmptyLogAndAfterRetention(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Edits: keeping("{transcripts: 2d, requests: 2d}")})
	assert.Equal(t, "There are no requests in the audit log.\n", runWell(t, r, "report"))
	runWell(t, r, "report --json", `"cards": 0`, `"actions": []`, `"approvers": []`, `"findings": []`)
	runBadly(t, r, "report --since yesterday", "neither a date")
	runBadly(t, r, "report --since=", "--since is empty")

	thread := r.Ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=high")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "was applied")
	endSession(thread)
	r.Clock.Advance(2 * day)
	ageUntil(t, r, `"requests":1`, 1)
	assert.Contains(t, reportOf(t, r, ""), "set_priority | 4 | 1 | 1 (100%) |")
}

func TestTheReportReadsTheFirstReleasesRecords(t *testing.T) {
	t.Parallel()
	archive, err := zip.OpenReader(filepath.Join(fixtures, "release1.zip"))
	require.NoError(t, err)
	defer func() { require.NoError(t, archive.Close()) }()
	printed := reportOf(t, unpackFixture(t, archive), "")
	for _, row := range strings.Split(`(all) | all | 6 | 2 (33%) | 0 | 0 | 0 | 0 | 4 (67%) | seconds | seconds | 1 | 0
refund | 2 | 2 | 0 | 0 | 0 | 0 | 0 | 2 (100%) | - | - | 0 | 0
add_note | 1 | 1 | 1 (100%) | 0 | 0 | 0 | 0 | 0 | seconds | seconds | 0 | 0
refund | 2 | 2 of finance | -
lead1 | 2 (67%)`, "\n") {
		assert.Contains(t, printed, row+"\n")
	}
}
