package commands

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

func testSchema(t testing.TB) (s schema) {
	require.NoError(t, json.Unmarshal([]byte(`{"required":["n"],"properties":{
		"s":{"type":"string"},"n":{"type":"integer"},"b":{"type":"boolean"},"l":{"type":"array"},"e":{"enum":["1",2]}}}`), &s))
	return s
}

func TestValuesAreTypedByTheSchema(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      `{}`,
		"s=007\u00a0n=9007199254740993\nb=true": `{"b":true,"n":9007199254740993,"s":"007"}`,
		`s=true n="5"`:                          `{"n":5,"s":"true"}`,
		`s=15.00`:                               `{"s":"15.00"}`,
		`e=1`:                                   `{"e":"1"}`,
		`e=2`:                                   `{"e":2}`,
		`n=1,000`:                               `{"n":"1,000"}`, // for the server to refuse
		`l='["a b", 2]'`:                        `{"l":["a b",2]}`,
		`s=""`:                                  `{"s":""}`,
		`s=a=b`:                                 `{"s":"a=b"}`,
		`s="say \"hi\" n=1" n=2`:                `{"n":2,"s":"say \"hi\" n=1"}`,
		`s='it's C:\new\\'`:                     `{"s":"it's C:\\new\\"}`,
		`s=“from a phone”`:                      `{"s":"from a phone"}`,
		`n='1,"b":true'`:                        `{"n":"1,\"b\":true"}`,
	} {
		got, err := testSchema(t).parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`s=two words`:     `"words" is not name=value`,
		`s=two words n=1`: `"words" is not name=value`,
		`=1`:              "is not name=value",
		`n=1 n=2`:         "n is given twice",
		`n=15.00`:         "the value of n must be a whole number",
		`n=1.000`:         "the value of n must be a whole number",
		`s="open`:         "no closing quote",
		`s= n=1`:          "the value of s is missing",
	} {
		_, err := testSchema(t).parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestUsagePutsWhatIsRequiredFirst(t *testing.T) {
	assert.Equal(t, "`act n=… [b=…] [e=…] [l=…] [s=…]`", testSchema(t).usage("act"))
}

func TestAGrantsGiverIsNotSaidToHaveApproved(t *testing.T) {
	r := session.Result{Action: "restart", State: approvals.Applied, Approvers: []string{"on_call", "kim"}}
	assert.Equal(t, "`restart` was applied. Approved by on\\_call and kim.", report(r, nil))
	r.Under = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
	assert.Equal(t, "`restart` was applied. Allowed by a grant from on\\_call and kim.", report(r, nil))
}

func TestAMissedWindowIsNotBlamedOnTheDeciders(t *testing.T) {
	r := session.Result{Action: "restart", State: approvals.Expired, Reason: "It was not decided in time."}
	assert.Equal(t, "`restart` expired before it was decided.", report(r, nil))
	r.Approvers, r.Reason = []string{"kim"}, "It was approved, but its window closed before it could begin."
	assert.Equal(t, "`restart` expired before it could run. "+r.Reason, report(r, nil))
}

func TestWhatAReadReturnedStaysInItsBlock(t *testing.T) {
	for data, want := range map[string]string{
		``:                        "",
		`null`:                    " It found nothing.",
		`[]`:                      " It found nothing.",
		`{"id":9007199254740993}`: "\n\n```\n{\n  \"id\": 9007199254740993\n}\n```",
		`"one\ntwo"`:              "\n\n```\none\ntwo\n```",
		"\"a\\n```\\n[b](c)\"":    "\n\n```\n\"a\\n```\\n[b](c)\"\n```",
	} {
		assert.Equal(t, want, value(json.RawMessage(data)), data)
	}
	long := value(json.RawMessage(`"` + strings.Repeat("é", maxShown+1) + `"`))
	assert.Equal(t, maxShown, strings.Count(long, "é"))
	assert.Contains(t, long, "```\n\nThat is the first 2500 of 2501 characters.")
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{`s="a \" b" n=1 l=[1]`, `" b=false s="`, `n='1,"b":true'`, `C:\new\`} {
		f.Add(text)
	}
	s := testSchema(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "") // as all of Slack's is
		var got map[string]json.RawMessage
		if arguments, err := s.parse(text); err == nil {
			require.NoError(t, json.Unmarshal([]byte(arguments), &got))
			for name := range got {
				require.Regexp(t, regexp.QuoteMeta(name)+`[\s\v\x85\pZ]*=`, text, "an argument that nobody named")
			}
		}

		// Once quoted, any text is one value, unchanged, and reaches no other argument.
		arguments, err := s.parse(`s="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `" b=true`)
		require.NoError(t, err)
		want, err := json.Marshal(text)
		require.NoError(t, err)
		require.Equal(t, `{"b":true,"s":`+string(want)+`}`, arguments)
	})
}
