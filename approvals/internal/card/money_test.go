package card

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// written returns the title of a card for 150000 in the smallest unit, and its policy version.
func written(t *testing.T, code string, digits map[string]int) (title, version string, err error) {
	text := policy.CardText{Title: "{{money .facts.bill.amount .facts.bill.currency}}", MinorDigits: digits}
	text.Result = text.Title
	action, flaws := policy.Compile(policy.Definition{Facts: []policy.Fact{{Name: "bill"}}, Rules: []policy.Rule{{Allow: true}}, Card: text})
	writer := Compile(action, text, &flaws)
	require.Empty(t, flaws)
	in := policy.Inputs{Facts: jsonvalue.Object{"bill": jsonvalue.Object{"amount": int64(150000), "currency": code}}}
	card, err := writer.Write(in)
	if err == nil {
		summary, err := writer.Summary(in, nil)
		require.NoError(t, err)
		assert.Equal(t, card.Title, summary[0].Text)
	}
	return card.Title, action.Version, err
}

func TestMoneyHasTheDigitsOfISO4217(t *testing.T) {
	for codes, want := range map[string]string{
		"AFN ALL AMD COP GYD IDR IRR KPW LAK LBP MGA MMK MNT MUR PKR RSD SOS SYP TZS UZS YER": "1,500.00", // CLDR has none for these
		"IQD KWD":                 "150.000",
		"MRU SLE VED VES XCG ZWG": "1,500.00", // new
		"BGN HRK XAU CNH":         "1,500.00", // withdrawn, or with no digits in the standard
		"JPY ISK UGX krw":         "150,000",
		"CLF UYW":                 "15.0000",
	} {
		for code := range strings.FieldsSeq(codes) {
			title, _, err := written(t, code, nil)
			require.NoError(t, err)
			assert.Equal(t, want+" "+strings.ToUpper(code), title)
		}
	}
	for _, code := range []string{"", "USDC", "US", "pay now"} {
		_, _, err := written(t, code, nil)
		assert.ErrorContains(t, err, "not an ISO 4217 currency code")
	}
}

func TestAnAdminCanStateOtherDigits(t *testing.T) {
	_, unstated, _ := written(t, "USD", nil)
	for code, want := range map[string]string{"isk": "1,500.00 ISK", "MGA": "150,000 MGA", "USDC": "0.150000 USDC", "usd": "$1,500.00"} {
		title, version, err := written(t, code, map[string]int{"ISK": 2, "MGA": 0, "USDC": 6})
		require.NoError(t, err)
		assert.Equal(t, want, title)
		assert.NotEqual(t, unstated, version)
	}
}
