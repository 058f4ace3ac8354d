package audit_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/store"
)

type fields = map[string]any

func logOf(t *testing.T, records ...fields) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "s.db")})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	add(t, s, records...)
	return s
}

func add(t *testing.T, s *store.Store, records ...fields) {
	t.Helper()
	require.NoError(t, s.Update(t.Context(), []store.Lock{"test"}, func(tx *store.Tx) error {
		for _, r := range records {
			store.Log(tx, r)
		}
		return nil
	}))
}

func export(t *testing.T, s *store.Store, filter audit.Filter, format audit.Format) string {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, audit.Export(t.Context(), s, filter, format, &out))
	return out.String()
}

func numbers(records []audit.Record) (seqs []uint64) {
	for _, r := range records {
		seqs = append(seqs, r.Seq)
	}
	return seqs
}

func TestFilters(t *testing.T) {
	t.Parallel()
	s := logOf(t,
		fields{"time": "2026-02-28T23:59:59.9Z", "event": "proposed", "action": "refund", "requesters": []string{"bob", "ann"}},
		fields{"time": "2026-03-01T00:00:00Z", "event": "decision", "action": "refund", "request": "R1", "person": "ann", "account": "U1"},
		fields{"time": "2026-03-15T12:00:00Z", "event": "applied", "action": "refund_all", "approvers": []string{"ann"}},
		fields{"time": "2026-03-31T23:59:59.9Z", "event": "control", "person": "bob", "subject": "ann"},
		fields{"time": "2026-04-01T00:00:00Z", "event": "proposed", "needs": []fields{{"people": []string{"ann"}}}},
		fields{"time": "2026-04-02T00:00:00Z", "event": "group_changed", "members": []string{"U1"}},
		fields{"time": "2026-04-03T00:00:00Z", "event": "decision", "person": "anna", "reason": "ann", "arguments": fields{"person": "ann"}},
		fields{"time": "2026-04-04T00:00:00Z", "event": "account_linked", "account": "oidc:1", "linked": "U2"},
		fields{"time": "2026-04-05T00:00:00Z", "event": "step_up_refused", "account": "oidc:1", "signed_in_as": "oidc:2"},
	)
	since, until, err := audit.Period("2026-03-01", "2026-03-31")
	require.NoError(t, err)
	for _, c := range []struct {
		filter audit.Filter
		want   []uint64
	}{
		{audit.Filter{Since: since, Until: until}, []uint64{4, 3, 2}},
		{audit.Filter{People: []string{"ann"}}, []uint64{5, 4, 3, 2, 1}},
		{audit.Filter{People: []string{"U1", "bob"}}, []uint64{6, 4, 2, 1}},
		{audit.Filter{People: []string{"U2", "oidc:2"}}, []uint64{9, 8}},
		{audit.Filter{Actions: []string{"refund"}}, []uint64{2, 1}},
		{audit.Filter{Events: []string{"decision"}, People: []string{"ann"}}, []uint64{2}},
		{audit.Filter{Requests: []string{"R1"}}, []uint64{2}},
		{audit.Filter{People: []string{"an"}}, nil},
	} {
		page, err := audit.Search(t.Context(), s, audit.Query{Filter: c.filter, Limit: 10})
		require.NoError(t, err)
		assert.Equal(t, c.want, numbers(page.Records), "%+v", c.filter)
		assert.Equal(t, len(c.want), strings.Count(export(t, s, c.filter, audit.JSONLines), "\n"), "%+v", c.filter)
	}
	for _, bad := range [][2]string{{"03/01/2026", ""}, {"", "2026-03-01T10:00:00"}, {"2026-03-02", "2026-03-01"}} {
		_, _, err := audit.Period(bad[0], bad[1])
		assert.Error(t, err, bad)
	}
}

func TestSearchPagesThroughALargeLog(t *testing.T) {
	t.Parallel()
	const size = 51000 // more than one page may read
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	records := make([]fields, size)
	for i := range records {
		records[i] = fields{"time": start.Add(time.Duration(i+1) * time.Hour)}
	}
	records[6]["event"] = "rare"
	s := logOf(t, records...)
	search := func(q audit.Query) audit.Page {
		page, err := audit.Search(t.Context(), s, q)
		require.NoError(t, err)
		return page
	}

	odd := audit.Query{Limit: 2, Visible: func(r audit.Record) bool { return r.Seq%2 == 1 }}
	first := search(odd)
	add(t, s, fields{"time": start.Add(size * time.Hour)})
	odd.Before = first.Next
	assert.Equal(t, []uint64{50999, 50997, 50995, 50993}, numbers(append(first.Records, search(odd).Records...)))

	rare := audit.Query{Filter: audit.Filter{Events: []string{"rare"}}, Limit: 5}
	first = search(rare)
	require.Empty(t, first.Records)
	rare.Before = first.Next
	second := search(rare)
	assert.Equal(t, []uint64{7}, numbers(second.Records))
	assert.Zero(t, second.Next)

	early := search(audit.Query{Filter: audit.Filter{Since: start.Add(100 * time.Hour), Until: start.Add(102 * time.Hour)}, Limit: 2})
	assert.Equal(t, []uint64{101, 100}, numbers(early.Records))
	assert.Zero(t, early.Next)
}

func TestCSVIsSafeInASpreadsheet(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{`=HYPERLINK("http://x")`, `'=HYPERLINK("http://x")`}, {"+1", "'+1"}, {"-x", "'-x"}, {"@SUM(A1)", "'@SUM(A1)"},
		{"  =1", "'  =1"}, {"＝1", "'＝1"}, {"\t=1", `\u0009=1`}, {"'quoted", "''quoted"},
		{"a;=cmd|x", `a\u003b=cmd|x`}, {`a; "=1`, `a\u003b "=1`}, {"a; b", "a; b"},
		{"one\r\n=two", `one\u000d\n=two`}, {`C:\new`, `C:\\new`},
		{"pay\u202eevil\u200b\U000e0041", `pay\u202eevil\u200b\udb40\udc41`}, {"Zoë, 東京", "Zoë, 東京"},
		{"9007199254740993", "'9007199254740993"}, {"12e34", "'12e34"}, {"007", "'007"}, {"1/2", "'1/2"}, {"42", "42"},
	}
	var records []fields
	for _, c := range cases {
		records = append(records, fields{"reason": c[0]})
	}
	arguments := fields{"id": json.Number("9007199254740993"), "note": "a;=1\n\u202e\\"}
	raw, err := json.Marshal(arguments)
	require.NoError(t, err)
	records = append(records, fields{"arguments": json.RawMessage(raw), "reason": strings.Repeat("=", 50000), "novel": true, "approvers": []string{"a", "b"}})

	text, marked := strings.CutPrefix(export(t, logOf(t, records...), audit.Filter{}, audit.CSV), "\ufeff")
	require.True(t, marked)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	require.Equal(t, len(records)+1, strings.Count(text, "\n"), "one line a record")
	at := func(row int, column string) string { return rows[row+1][slices.Index(rows[0], column)] }
	for i, c := range cases {
		assert.Equal(t, c[1], at(i, "reason"))
	}
	last := len(cases)
	assert.Less(t, len(at(last, "reason")), 32767)
	assert.Contains(t, at(last, "reason"), "[cut")
	assert.Equal(t, `{"novel":true}`, at(last, "other"))
	assert.Equal(t, "a, b", at(last, "approvers"))
	assert.JSONEq(t, string(raw), at(last, "arguments"))
	assert.Contains(t, at(last, "arguments"), "9007199254740993")
}
