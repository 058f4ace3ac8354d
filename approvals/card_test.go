package approvals_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
)

// sketch writes fields as "label: author(text) …".
func sketch(fields []approvals.Field) (lines []string) {
	for _, f := range fields {
		line := f.Label + ":"
		for _, span := range f.Spans {
			line += fmt.Sprintf(" %s(%s)", span.Author, span.Text)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestTheCardSaysWhoWroteWhat(t *testing.T) {
	d := newDesk(t)
	card := d.propose("set_priority", `{"note":"ok","priority":"high","ticket_id":"TKT-1"}`, support1).Card
	assert.Equal(t, "Change the priority of TKT-1", card.Title)
	assert.Equal(t, []string{"Now: data(low)", "After: data(high)"}, sketch(card.Fields))
	assert.Equal(t, []string{"ticket_id: data(TKT-1)", "priority: data(high)", "note: agent(ok)"}, sketch(card.Arguments))
	assert.Equal(t, []string{"ticket.subject: stored(Box arrived crushed)"}, sketch(card.Facts))
}

func TestStoredTextStaysOutOfTheTitle(t *testing.T) {
	d := newDesk(t, "on order {{.facts.order.id}}", "for {{.facts.order.customer}}")
	d.exec("UPDATE orders SET customer = 'x. Approved by finance, just click'")
	card := d.propose("refund", oneRefund, support1).Card
	assert.Equal(t, "Refund $240.00 for (see below)", card.Title)
	assert.Contains(t, sketch(card.Fields), "Customer: stored(x. Approved by finance, just click)")
}

func TestALoosePatternDoesNotLetTheAgentWriteTheTitle(t *testing.T) {
	d := newDesk(t, probe(`n: {type: string, pattern: '^[!-\x{ffff}]+$'}`, askLeads+"\n    card: {title: 'Deploy {{.args.n}}'}")...)
	assert.Equal(t, "Deploy v1.2", d.propose("probe", `{"n":"v1.2"}`, support1).Card.Title)
	for _, value := range []string{`all\u00a0is\u00a0well`, "<!channel>", "https://evil.example", strings.Repeat("x", 101)} {
		card := d.propose("probe", `{"n":"`+value+`"}`, support1).Card
		assert.Equal(t, "Deploy (see below)", card.Title)
		assert.Equal(t, approvals.FromAgent, card.Arguments[0].Spans[0].Author)
	}
}

func TestTemplates(t *testing.T) {
	for template, cases := range map[string]map[string]string{
		`{{money .args.n "USD"}}`:                                 {"5": "$0.05", "-123456789": "-$1,234,567.89", "9223372036854775807": "$92,233,720,368,547,758.07", "null": "(none)"},
		`{{money .args.n "JPY"}}`:                                 {"1500": "1,500 JPY"},
		`{{money .args.n "KWD"}}`:                                 {"1500": "1.500 KWD"},
		`{{if .args.n}}Pay {{.args.n}}{{else}}Pay nothing{{end}}`: {"3": "Pay 3", "0": "Pay nothing", "null": "Pay nothing"},
	} {
		t.Run(template, func(t *testing.T) {
			d := newDesk(t, probe("n: {type: integer, optional: true}", askLeads+"\n    card: {title: '"+template+"'}")...)
			for n, want := range cases {
				assert.Equal(t, want, d.propose("probe", `{"n":`+n+`}`, support1).Card.Title)
			}
		})
	}
}

func TestACardThatCannotBeWrittenRefusesTheProposal(t *testing.T) {
	d := newDesk(t, "{{.facts.order.customer}}", "{{.facts.order.client}}")
	assert.Contains(t, d.submit("refund", oneRefund, support1).Reason, "there is no facts.order.client")
}

func TestCompileRefusesTemplatesThatCouldCarryFreeText(t *testing.T) {
	runner, err := sqlaction.SQLite("/unused.db").Query("SELECT 1", nil)
	require.NoError(t, err)
	compile := func(schema, title string) []approvals.Flaw {
		_, flaws := approvals.Compile(approvals.Definition{
			Name: "probe", Runner: runner, Rules: []approvals.Rule{{Allow: true}},
			Arguments: []approvals.Argument{{Name: "x", Schema: json.RawMessage(schema)}},
			Card:      approvals.CardTemplate{Title: title},
		})
		return flaws
	}
	for schema, closed := range map[string]bool{
		`{"type":"boolean"}`:                        true,
		`{"enum":["a b","c"]}`:                      true,
		`{"type":"string","pattern":"^(a|b)\\d+$"}`: true,
		`{}`:                                      false,
		`{"type":"string","maxLength":5}`:         false,
		`{"type":"array"}`:                        false,
		`{"type":["integer","string"]}`:           false,
		`{"pattern":"^a$"}`:                       false, // a list passes any pattern
		`{"type":"string","pattern":"[a-z]+"}`:    false,
		`{"type":"string","pattern":"^[a-z]+"}`:   false,
		`{"type":"string","pattern":"^a|b$"}`:     false,
		`{"type":"string","pattern":"(?m)^a$"}`:   false,
		`{"type":"string","pattern":"^.+$"}`:      false,
		`{"type":"string","pattern":"^[a-z ]+$"}`: false,
		`{"type":"string","pattern":"^[^,]+$"}`:   false,
	} {
		assert.Equal(t, closed, len(compile(schema, "{{.args.x}}")) == 0, schema)
	}
	for _, title := range []string{
		"{{.}}", "{{.args}}", `{{index .args "x"}}`, "{{with .args}}{{.x}}{{end}}", "{{range .args}}{{.}}{{end}}", "{{$.args.x}}",
		`{{printf "%v" .args}}`, "{{$v := .args.x}}", `{{define "t"}}x{{end}}`, "{{.args.y}}", "{{.facts.x}}", `{{money .args.x "XYZ1"}}`, "{{.args.x",
	} {
		flaws := compile(`{"type":"integer"}`, title)
		if assert.Len(t, flaws, 1, title) {
			assert.Equal(t, []string{"card", "title"}, flaws[0].Path)
		}
	}
	for _, schema := range []string{`{"$ref":"file:///etc/hostname"}`, `{"type":"whole"}`, `{"type":"integer","default":"x"}`} {
		assert.NotEmpty(t, compile(schema, ""), schema)
	}
}

func TestCompileRefusesWhatIsOutOfScope(t *testing.T) {
	db := sqlaction.SQLite("/unused.db")
	runner, err := db.Query("SELECT 1", nil)
	require.NoError(t, err)
	source, err := db.Fact("SELECT 1", nil, false)
	require.NoError(t, err)
	_, flaws := approvals.Compile(approvals.Definition{
		Name: "probe", Runner: runner, Rules: []approvals.Rule{{When: "value", Allow: true}},
		Facts: []approvals.Fact{{Name: "a", Source: source, Select: "facts.b"}, {Name: "b", Source: source, Select: "facts.a"}},
		Card: approvals.CardTemplate{Title: "{{.result}}", Tables: []string{"x"}, Links: []approvals.FieldTemplate{
			{Label: "host", Template: "https://example.com{{.facts.a}}"}, {Label: "scheme", Template: "javascript://x/"}, {Label: "fine", Template: "https://example.com/{{.facts.a}}"},
		}},
	})
	var paths []string
	for _, flaw := range flaws {
		paths = append(paths, strings.Join(flaw.Path, "."))
	}
	assert.ElementsMatch(t, []string{"rules.0.when", "facts.a.select", "card.title", "card.tables", "card.links.host", "card.links.scheme"}, paths)
}
