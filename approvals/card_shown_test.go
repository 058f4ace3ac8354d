package approvals_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnArgumentCountsAsShownOnlyIfATemplateShowsAllOfIt(t *testing.T) {
	const arguments = `n: {type: integer}, m: {type: integer}, code: {enum: [usd]}, gap: {enum: ['a  b']}, word: {type: string, pattern: '^[!-~]+$'}`
	for card, want := range map[string][]string{
		`title: 'Pay {{.args.n}}, to ({{.args.m}})'`:                                {"n", "m"},
		`title: 'Pay {{money .args.n .args.code}}'`:                                 {"n"},
		`title: 'Pay 12 or 3'`:                                                      nil,
		`title: '{{if .args.n}}Pay{{else}}Keep {{.args.m}}{{end}}'`:                 nil,
		`title: 'Pay {{.args.n}}0 to {{.args.gap}} {{.args.word}}'`:                 nil,
		`title: 'Pay {{.args.n}}-{{.args.m}}'`:                                      nil,
		`fields: {A: '{{.args.n}}{{.args.m}}'}`:                                     nil,
		`fields: {A: '{{.args.n}}-{{.args.m}}', B: '{{.args.gap}} {{.args.word}}'}`: {"n", "m", "gap", "word"},
		`links: {A: 'https://example.com/{{.args.n}}'}`:                             nil,
	} {
		t.Run(card, func(t *testing.T) {
			d := newDesk(t, probe(arguments, askLeads+"\n    card: {"+card+"}")...)
			r := d.propose("probe", `{"n":12,"m":3,"code":"usd","gap":"a  b","word":"<!here>"}`, support1)
			require.Len(t, r.Card.Arguments, 5, r.Reason)
			var shown []string
			for _, f := range r.Card.Arguments {
				if f.Shown {
					shown = append(shown, f.Label)
				}
			}
			assert.Equal(t, want, shown)
		})
	}
}

func TestAFactThatRunsIntoAnotherValueIsListedToo(t *testing.T) {
	d := newDesk(t, "on order {{.facts.order.id}}", "on order {{.facts.order.id}}{{.facts.order.ticket_refunds}}")
	card := d.propose("refund", oneRefund, support1).Card
	assert.Equal(t, []string{"order.id: data(ORD-2)", "order.ticket_refunds: data(0)"}, sketch(card.Facts))
}
