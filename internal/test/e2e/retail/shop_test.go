package retail

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const examples = "../../../../docs/examples"

// A shop is the bot with the example's configuration.
type shop struct {
	*rig.Rig
	t  *testing.T
	db *sql.DB
}

// A call is one step of a plan.
type call struct {
	Action    string          `json:"action"`
	Arguments json.RawMessage `json:"arguments"`
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

// openShop fills the example's tables with the SQL in data.
func openShop(t *testing.T, data string) *shop {
	t.Helper()
	r := rig.New(t, rig.Options{Stopped: true})
	db, err := sql.Open("sqlite", filepath.Join(r.Dir, "retail.db")+"?_pragma=busy_timeout(10000)&_pragma=synchronous(off)")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	s := &shop{r, t, db}
	s.exec(read(t, examples, "retail.sql") + data)

	config := read(t, examples, "retail.yaml")
	if rig.OnPostgres {
		config += "\nstore: {postgres: '${STORE_URL}'}\n"
	}
	require.NoError(t, os.WriteFile(r.ConfigPath, []byte(config), 0o600))
	r.Start()
	return s
}

func (s *shop) exec(statements string) {
	s.t.Helper()
	_, err := s.db.ExecContext(s.t.Context(), statements)
	require.NoError(s.t, err)
}

// values returns the one column of a query.
func (s *shop) values(query string, args ...any) (all []string) {
	s.t.Helper()
	rows, err := s.db.QueryContext(s.t.Context(), query, args...)
	require.NoError(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		require.NoError(s.t, rows.Scan(&value))
		all = append(all, value)
	}
	require.NoError(s.t, rows.Err())
	return all
}

// propose starts a thread with a plan of one item.
func (s *shop) propose(calls ...call) *rig.Thread {
	s.t.Helper()
	steps, err := json.Marshal(calls)
	require.NoError(s.t, err)
	return s.Ask(rig.Support1, approvals.PlanAction+` {"items":[{"steps":`+string(steps)+`}]}`)
}

// refused expects a plan to get no card, and returns what the agent was told.
func (s *shop) refused(calls ...call) string {
	s.t.Helper()
	thread := s.propose(calls...)
	told := thread.Wait(rig.Agent).PlainText()
	require.Contains(s.t, told, "The whole plan is refused")
	require.Empty(s.t, thread.All(rig.Card))
	return told
}

// approve has a lead approve the thread's one card. It returns all that they were shown, and
// what the agent was then told.
func (s *shop) approve(thread *rig.Thread) (shown, told string) {
	s.t.Helper()
	card := thread.Wait(rig.Card)
	var posts []string
	for _, m := range append(thread.All(rig.Notice), card) {
		posts = append(posts, m.PlainText())
	}
	s.Click(rig.Lead1, card, "Approve")
	told = thread.Wait(rig.Agent).PlainText()
	require.Len(s.t, thread.All(rig.Card), 1)
	return strings.Join(posts, "\n"), told
}

// apply takes a plan the whole way, and returns what the lead was shown.
func (s *shop) apply(calls ...call) string {
	s.t.Helper()
	shown, told := s.approve(s.propose(calls...))
	require.Contains(s.t, told, "was applied.", shown)
	return shown
}
