package audit_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

func statementsOf(t *testing.T, records ...fields) (all []audit.Statement) {
	t.Helper()
	page, err := audit.Search(t.Context(), logOf(t, records...), audit.Query{Limit: len(records)})
	require.NoError(t, err)
	require.Len(t, page.Records, len(records))
	for i := range page.Records {
		all = append(all, page.Records[len(records)-1-i].Statement())
	}
	return all
}

func plain(phrases ...audit.Phrase) (text string) {
	for _, phrase := range phrases {
		for _, part := range phrase {
			text += part.Text
		}
	}
	return text
}

// constantsOf returns the values of the constants of one type in a file.
func constantsOf(t *testing.T, path, typeName string) (values []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == typeName {
				values = append(values, strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
			}
		}
	}
	require.NotEmpty(t, values)
	return values
}

func TestEveryEventChoiceAndRefusalHasWords(t *testing.T) {
	t.Parallel()
	var records []fields
	for _, name := range event.All {
		records = append(records, fields{
			"event": name, "request": "R1", "action": "refund", "requesters": []string{"innocent"}, "person": "ann", "account": "U1",
			"email": "ann@example.com", "linked": "U2", "name": "laptop", "group": "S1", "trigger": "alerts", "control": "stop",
			"runs_at": "2027-01-09T22:00:00Z",
		})
	}
	for i, s := range statementsOf(t, records...) {
		sentence := plain(s.Actor, s.Act)
		assert.NotEqual(t, "other", s.Label, "%s has no wording", event.All[i])
		assert.NotEmpty(t, plain(s.Actor), event.All[i])
		assert.NotRegexp(t, `[{}_]|innocent|someone unknown`, sentence)
		assert.Equal(t, strings.HasSuffix(string(event.All[i]), "refused"), s.Tone == audit.Refusal, sentence)
	}

	records = nil
	for _, choice := range constantsOf(t, "../../approvals/choices.go", "Choice") {
		records = append(records, fields{"event": "decision", "choice": choice})
	}
	for i, s := range statementsOf(t, records...) {
		assert.NotEqual(t, "decided", s.Label, "%s has no wording", records[i]["choice"])
	}

	records = nil
	for _, refusal := range constantsOf(t, "../../approvals/refusal.go", "Refusal") {
		records = append(records, fields{"event": "decision_refused", "refusal": refusal})
	}
	for _, s := range statementsOf(t, records...) {
		assert.Regexp(t, `^[A-Z].*\.$`, s.Refusal)
	}
}

func TestAStatementNamesWhoActed(t *testing.T) {
	t.Parallel()
	cases := []struct {
		record fields
		tone   audit.Tone
		want   string
	}{
		{fields{"event": "decision", "choice": "approve", "person": "ann"}, audit.Yes, "ann approved the refund request R1"},
		{fields{"event": "decision", "choice": "deny", "person": "ann"}, audit.No, "ann denied the refund request R1"},
		{fields{"event": "decision_refused", "choice": "approve", "account": "U9"}, audit.Refusal, "The unknown account U9 tried to approve the refund request R1, and was refused"},
		{fields{"event": "proposed", "agent": "ci"}, audit.Plain, "The outside agent ci proposed the refund request R1, which needs approval"},
		{fields{"event": "applied"}, audit.Yes, "Countersign applied the refund request R1"},
		{fields{"event": "applied", "person": "ann"}, audit.Yes, "Countersign closed the refund request R1 as applied, on the word of ann"},
		{fields{"event": "grant_ended"}, audit.Plain, "Countersign ended the grant of the refund request R1"},
		{fields{"event": "token_revoked", "route": "host", "name": "ci", "person": "ann"}, audit.Plain, "An operator revoked the API token ci, which ann owns"},
		{fields{"event": "account_unlinked", "by": "operator", "person": "ann", "linked": "U1", "email": "a@b"}, audit.Plain, "An operator unlinked the Slack account U1 from a@b"},
		{fields{"event": "decision", "choice": "deny", "person": "{request}"}, audit.No, "{request} denied the refund request R1"},
		{fields{"event": "from_the_future"}, audit.Plain, "Countersign recorded the event from_the_future"},
	}
	var records []fields
	for _, c := range cases {
		c.record["request"], c.record["action"], c.record["requesters"] = "R1", "refund", []string{"bob"}
		records = append(records, c.record)
	}
	for i, s := range statementsOf(t, records...) {
		assert.Equal(t, cases[i].want, plain(s.Actor, s.Act))
		assert.Equal(t, cases[i].tone, s.Tone, cases[i].want)
	}
}
