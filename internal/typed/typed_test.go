package typed

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
)

func field(name, schema, value string) Field {
	f := Field{Name: name, Optional: true}
	if value != "" {
		f.value = json.RawMessage(value)
	}
	f.Kind, f.Choices = kindOf(json.RawMessage(schema), f.value)
	return f
}

func money(shown, minor string) Field {
	return Field{Name: "amount", Kind: Money, Unit: unitOf(shown), value: json.RawMessage(minor)}
}

var fields = []Field{
	money("$240.00", "24000"),
	field("note", `{"type":"string"}`, `" Two\n\nlines "`),
	field("code", `{"type":"string"}`, `"007"`),
	field("count", `{"type":"integer"}`, "9007199254740993"),
	field("rate", `{"type":"number"}`, "0.5"),
	field("urgent", `{"type":"boolean"}`, ""),
	field("tags", `{"type":"array"}`, `["a"]`),
	field("size", `{"enum":["1",1]}`, `1`),
	field("hidden", `{"type":"string"}`, `"a\u202eb"`),
	field("long", `{"type":"string"}`, `"`+strings.Repeat("x", MaxInput+1)+`"`),
}

func TestAnAmountIsTypedAsTheCardShowsIt(t *testing.T) {
	for _, c := range []struct{ shown, minor, typed, want string }{
		{"$240.00", "24000", "150", "15000"},
		{"$240.00", "24000", "$1.5", "150"},
		{"$240.00", "24000", "$1,250", "125000"},
		{"$240.00", "24000", "300.00", "30000"},
		{"-€2.40", "-240", "-€1", "-100"},
		{"2,400 JPY", "2400", "3000 jpy", "3000"},
		{"2.400 KWD", "2400", "1.5", "1500"},
		{"$240.00", "24000", "15000", "could mean $15000.00 or $150.00"},
		{"$240.00", "24000", "1,50", "such as $150.00"},
		{"$240.00", "24000", "1.500", "such as $150.00"},
		{"$240.00", "24000", "€150", "such as $150.00"},
		{"$240.00", "24000", "1e2", "such as $150.00"},
		{"2,400 JPY", "2400", "1.5", "such as 150 JPY"},
		{"2.400 KWD", "2400", "1,500", "such as 150.000 KWD"},
		{"$240.00", "24000", "$92233720368547758.08", "too large"},
	} {
		inputs, _ := Inputs([]Field{money(c.shown, c.minor)})
		arguments, problems := Changed(inputs, map[string]string{inputs[0].ID: c.typed})
		if json.Valid([]byte(c.want)) {
			assert.Equal(t, `{"amount":`+c.want+`}`, arguments, c.typed)
		} else {
			assert.Contains(t, problems[inputs[0].ID], c.want, c.typed)
		}
	}
}

func TestAFormSendsOnlyWhatWasEdited(t *testing.T) {
	inputs, left := Inputs(fields)
	require.Empty(t, left)
	filled := map[string]string{}
	for _, in := range inputs {
		filled[in.ID] = strings.TrimSpace(strings.ReplaceAll(in.Initial, "\n", "\r\n")) // as a client may send it back
		assert.Equal(t, in.Name == "hidden" || in.Name == "long", in.Withheld != "", in.Name)
	}
	arguments, problems := Changed(inputs, filled)
	assert.Equal(t, "{}", arguments)
	assert.Empty(t, problems)

	for name, text := range map[string]string{"note": "", "code": "008", "count": "9007199254740995", "urgent": "true", "tags": `["a", 2]`, "size": `"1"`, "long": "x"} {
		filled["argument:"+name] = text
	}
	arguments, problems = Changed(inputs, filled)
	assert.Equal(t, `{"code":"008","count":9007199254740995,"long":"x","note":null,"size":"1","tags":["a",2],"urgent":true}`, arguments)
	assert.Empty(t, problems)

	_, problems = Changed(inputs, map[string]string{"argument:count": "1.5", "argument:rate": "0,5", "argument:urgent": "yes", "argument:tags": "[a]"})
	assert.Len(t, problems, 4)
}

func TestTheWordsAfterAnID(t *testing.T) {
	for _, c := range []struct {
		choice                approvals.Choice
		words, values, reason string
		problem               string
	}{
		{choice: approvals.LeaveOut, words: "items #2 and 5-7.", values: "2 5-7"},
		{choice: approvals.LeaveOut, words: "2, because 3 is enough", values: "2,", reason: "3 is enough"},
		{choice: approvals.Suggest, words: `amount=1.50, code=12 note="just because \"so\"" because x=1`, values: `{"amount":150,"code":"12","note":"just because \"so\""}`, reason: "x=1"},
		{choice: approvals.Suggest, words: `note=“two words” tags=["a", "b c"] code= long=""`, values: `{"code":null,"long":"","note":"two words","tags":["a","b c"]}`},
		{choice: approvals.Suggest, words: "amount=150", problem: "could mean $150.00 or $1.50"},
		{choice: approvals.Suggest, words: "note=two words", problem: "needs quotes"},
		{choice: approvals.Suggest, words: `note="two words`, problem: "not closed"},
		{choice: approvals.Suggest, words: "note = two", problem: "needs quotes"},
		{choice: approvals.Suggest, words: "count=1 count=2", problem: "given twice"},
		{choice: approvals.Suggest, words: "tags=[a]", problem: "must be JSON"},
		{choice: approvals.Suggest, words: "make it less", problem: "say what to change"},
		{choice: approvals.Undo, words: "only item 2", problem: "the whole request"},
		{choice: approvals.Accept, words: "Because it is fair", reason: "it is fair"},
	} {
		d := read(approvals.Decision{Choice: c.choice, Reason: c.words}, fields)
		if require.Equal(t, c.problem != "", d.Draft, "%s: %s", c.words, d.problem); d.Draft {
			assert.Contains(t, d.problem, c.problem)
		} else {
			assert.Equal(t, c.values, strings.Join(strings.Fields(d.Items+d.Arguments), " "), c.words)
			assert.Equal(t, c.reason, d.Reason)
		}
	}
}

func TestASuggestionCannotTakeTheCurrencyOut(t *testing.T) {
	currency := field("currency", `{"type":"string"}`, `"JPY"`)
	currency.isCurrency = true
	priced := []Field{money("15,000 JPY", "15000"), currency}

	inputs, _ := Inputs(priced)
	_, problems := Changed(inputs, map[string]string{"argument:currency": ""})
	assert.Contains(t, problems["argument:currency"], "cannot change the currency")
	assert.Contains(t, read(approvals.Decision{Choice: approvals.Suggest, Reason: "currency="}, priced).problem, "cannot change the currency")
}

func TestAFormCanEmptyARequiredText(t *testing.T) {
	line := field("address2", `{"type":"string"}`, `"Suite 9"`)
	line.Optional = false
	inputs, _ := Inputs([]Field{line})
	arguments, _ := Changed(inputs, map[string]string{"argument:address2": ""})
	assert.JSONEq(t, `{"address2":""}`, arguments)
}
