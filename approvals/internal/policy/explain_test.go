package policy

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func complaintAbout(t *testing.T, schema, value string) string {
	t.Helper()
	action, flaws := Compile(Definition{Arguments: []Argument{{Name: "x", Schema: json.RawMessage(schema)}}, Rules: []Rule{{Allow: true}}})
	require.Empty(t, flaws, schema)
	_, err := action.ParseArguments([]byte(`{"x":` + value + `}`))
	require.Error(t, err, schema)
	return err.Error()
}

func TestABadArgumentIsExplainedInWords(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{"type":"integer"}`, `"1"`, "x must be a whole number, but is text"},
		{`{"type":"integer"}`, `1.5`, "x must be a whole number, but is the number 1.5"},
		{`{"type":["boolean","array"]}`, `{}`, "x must be true or false or a list, but is an object"},
		{`{"enum":["low","high",3]}`, `"Approved by finance"`, `x must be "low", "high" or 3`},
		{`{"const":true}`, `false`, "x must be true"},
		{`{"minimum":1}`, `0`, "x must be at least 1, but is 0"},
		{`{"maximum":9007199254740992}`, `9007199254740993`, "x must be at most 9007199254740992, but is 9007199254740993"},
		{`{"exclusiveMinimum":0.5}`, `0.5`, "x must be more than 0.5, but is 0.5"},
		{`{"exclusiveMaximum":-2}`, `3`, "x must be less than -2, but is 3"},
		{`{"multipleOf":0.01}`, `1.005`, "x must be a multiple of 0.01, but is 1.005"},
		{`{"minLength":1}`, `""`, "x must have at least 1 character, but has 0"},
		{`{"maxLength":2,"pattern":"^a$"}`, `"äöü"`, "x must have at most 2 characters, but has 3; x must match the pattern ^a$"},
		{`{"format":"date"}`, `"31/01/2027"`, "x must be a date such as 2027-01-31"},
		{`{"minItems":2}`, `[1]`, "x must have at least 2 items, but has 1"},
		{`{"maxItems":1}`, `[1,2]`, "x must have at most 1 item, but has 2"},
		{`{"uniqueItems":true}`, `[1,2,1]`, "x must not repeat an item, but items 1 and 3 are the same"},
		{`{"contains":{"const":"prod"}}`, `["a"]`, `x must have an item that is "prod"`},
		{`{"contains":{"minimum":3}}`, `[]`, `x must have an item that is a value that fits the schema {"minimum":3}`},
		{`{"prefixItems":[{"type":"string"}],"items":false}`, `[null,2]`, "item 1 of x must be text, but is null; item 2 of x must be left out"},
		{`{"minProperties":1}`, `{}`, "x must have at least 1 field, but has 0"},
		{`{"maxProperties":0}`, `{"a":1}`, "x must have at most 0 fields, but has 1"},
		{`{"required":["a","b"]}`, `{}`, `x must have the fields "a" and "b"`},
		{`{"additionalProperties":false}`, `{"b":1,"a":1}`, `x must not have the fields "a" or "b"`},
		{`{"patternProperties":{"^a/":{"not":{"type":"integer"}}}}`, `{"a/ b":1}`, `"a/ b" in x must not be a whole number`},
		{`{"propertyNames":{"maxLength":1}}`, `{"ab":1}`, `x must not have the field "ab" (its name must have at most 1 character, but has 2)`},
		{`{"items":{"properties":{"qty":{"minimum":1},"0":{"const":1}}}}`, `[{},{"qty":0,"0":2}]`, "0 in item 2 of x must be 1; qty in item 2 of x must be at least 1, but is 0"},
		{`{"not":{"enum":["root","admin"]}}`, `"root"`, `x must not be "root" or "admin"`},
		{`{"not":{"type":"string","pattern":"^prod"}}`, `"prod1"`, "x must not be text that matches the pattern ^prod"},
		{`{"allOf":[{"minimum":5},{"multipleOf":2}]}`, `3`, "x must be at least 5, but is 3; x must be a multiple of 2, but is 3"},
		{`{"anyOf":[{"type":"string"},{"type":"integer"}]}`, `[]`, "x must be text or a whole number, but is a list"},
		{`{"oneOf":[{"const":0},{"minimum":10},{"type":"string"}]}`, `5`, "x fits none of its allowed forms (x must be 0; or x must be at least 10, but is 5; or it must be text)"},
		{`{"oneOf":[{"minimum":1},{"minimum":2}]}`, `5`, "x must fit exactly one of its allowed forms, but fits forms 1 and 2"},
		{`{"if":{"minimum":10},"then":{"multipleOf":10},"else":{"const":1}}`, `15`, "x must be a multiple of 10, but is 15"},
		{`{"if":{"minimum":10},"then":{"multipleOf":10},"else":{"const":1}}`, `5`, "x must be 1"},
	} {
		assert.Equal(t, c.want, complaintAbout(t, c.schema, c.value))
	}
}

func TestTheExampleOfEachFormatFitsIt(t *testing.T) {
	for format, words := range formatWords {
		schema := `{"format":"` + format + `"}`
		assert.Contains(t, complaintAbout(t, schema, `"\\ ("`), "x must be "+words)
		if _, examples, found := strings.Cut(words, "such as "); found {
			p, err := compileParameter(Argument{Schema: json.RawMessage(schema)})
			require.NoError(t, err)
			for example := range strings.SplitSeq(examples, " or ") {
				assert.NoError(t, p.schema.Validate(example))
			}
		}
	}
}

func TestManyMistakesAreListedInOrderUpToALimit(t *testing.T) {
	problems := strings.Split(complaintAbout(t, `{"items":{"type":"string"}}`, "["+strings.Repeat("1,", 500)+"1]"), "; ")
	assert.Equal(t, []string{"item 10 of x must be text, but is the number 1", "there are more mistakes"}, problems[9:])
}

func TestABadSchemaOrDefaultIsExplainedInWords(t *testing.T) {
	for schema, want := range map[string]string{
		`{"minLength":-1}`:          "not a valid JSON Schema: minLength in the schema must be at least 0, but is -1",
		`{"pattern":"("}`:           "not a valid JSON Schema: pattern in the schema must be a valid regular expression (missing closing ))",
		`{"minimum":2,"default":1}`: "the default does not fit: it must be at least 2, but is 1",
	} {
		_, err := compileParameter(Argument{Schema: json.RawMessage(schema)})
		assert.EqualError(t, err, want)
	}
}
