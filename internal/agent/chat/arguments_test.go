package chat

import (
	"cmp"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySlipsWithOneReadingAreMended(t *testing.T) {
	const (
		integer, number, boolean, text = `{"type":"integer"}`, `{"type":"number"}`, `{"type":"boolean"}`, `{"type":"string"}`

		list   = `{"type":"array","items":` + integer + `}`
		object = `{"type":"object","properties":{"n":` + integer + `,"s":` + text + `},"additionalProperties":false}`
	)
	for _, c := range []struct{ schema, given, want string }{
		{integer, `"24000"`, `24000`},
		{integer, `" -5\n"`, `-5`},
		{integer, `"9007199254740993"`, `9007199254740993`},
		{number, `"19.90"`, `19.90`},
		{number, `"0.125"`, `0.125`},
		{boolean, `"true"`, `true`},
		{boolean, `"False"`, `false`},
		{text, `9007199254740993`, `"9007199254740993"`},
		{list, `"[1, \"2\"]"`, `[1,2]`},
		{object, `"{\"n\": \"1\", \"s\": \"2\"}"`, `{"n":1,"s":"2"}`},
		{`{"enum":[1,2]}`, `"2"`, `2`},
		{`{"enum":["1","2"]}`, `2`, `"2"`},
		{`{"type":["integer","null"]}`, `"null"`, `null`},
		{`{"anyOf":[` + list + `,{"type":"null"}]}`, `["3"]`, `[3]`},
		{`{"allOf":[{"type":["string","integer"]},` + number + `]}`, `"3"`, `3`},
		{`{"oneOf":[` + object + `,{"type":"object","additionalProperties":false}]}`, `{"n":"3"}`, `{"n":3}`},
		{`{"prefixItems":[` + text + `],"items":` + boolean + `}`, `["true","true"]`, `["true",true]`},
		{`{"additionalProperties":` + integer + `}`, `{"a":"1"}`, `{"a":1}`},

		// These are left alone.
		{schema: integer, given: `"24,000"`},
		{schema: integer, given: `"24.000"`},
		{schema: number, given: `"24.000"`},
		{schema: integer, given: `"240.00"`},
		{schema: integer, given: `"$240"`},
		{schema: integer, given: `"010"`},
		{schema: integer, given: `"1e3"`},
		{schema: integer, given: `"1 2"`},
		{schema: integer, given: `"２４"`},
		{schema: integer, given: `""`},
		{schema: integer, given: `true`},
		{schema: integer, given: `null`},
		{schema: number, given: `"NaN"`},
		{schema: boolean, given: `"yes"`},
		{schema: boolean, given: `"1"`},
		{schema: boolean, given: `1`},
		{schema: text, given: `1.10`},
		{schema: text, given: `"[1]"`},
		{schema: text, given: `{"a":1}`},
		{schema: list, given: `"1"`},
		{schema: list, given: `"1,2"`},
		{schema: list, given: `"[1,"`},
		{schema: object, given: `"{\"n\":1,\"n\":2}"`},
		{schema: object, given: `{"n":"1","n":"2"}`},
		{schema: object, given: `{"N":"1"}`},
		{schema: `{}`, given: `"1"`},
		{schema: `true`, given: `"1"`},
		{schema: `{"type":["integer","string"]}`, given: `"1"`},
		{schema: `{"anyOf":[` + integer + `,{"description":"anything"}]}`, given: `"1"`},
		{schema: `{"anyOf":[` + object + `,{"type":"object"}]}`, given: `{"n":"1"}`},
		{schema: `{"patternProperties":{"^a":` + text + `},"additionalProperties":` + integer + `}`, given: `{"a":"1"}`},
	} {
		tools := []Tool{{Name: "act", Schema: json.RawMessage(`{"type":"object","properties":{"v":` + c.schema + `}}`)}}
		got := mendArguments(Call{Name: "act", Arguments: `{"v":` + c.given + `}`}, tools)
		assert.Equal(t, `{"v":`+cmp.Or(c.want, c.given)+`}`, got, "%s for %s", c.given, c.schema)
	}
}

func TestSlipsInTheArgumentsAsAWhole(t *testing.T) {
	tools := []Tool{{Name: "act", Schema: json.RawMessage(`{"type":"object","properties":{"v":{"type":"integer"}}}`)}}
	for given, want := range map[string]string{
		"": "{}", " \n": "{}", "null": "{}", "[]": "{}", `""`: "{}", `"{\"v\":\"1\"}"`: `{"v":1}`,
		`{"v": 1}`: "", `{"v":"1"`: "", `{"v":"1"}{"v":"2"}`: "", `[{"v":"1"}]`: "", "7": "",
	} {
		assert.Equal(t, cmp.Or(want, given), mendArguments(Call{Name: "act", Arguments: given}, tools))
	}
	assert.JSONEq(t, `{"v":"1"}`, mendArguments(Call{Name: "other", Arguments: `{"v":"1"}`}, tools))
}

func TestEnumsAreGivenAType(t *testing.T) {
	for given, want := range map[string]string{
		`{"enum":["a","b"]}`:                      `{"enum":["a","b"],"type":"string"}`,
		`{"enum":[9007199254740993]}`:             `{"enum":[9007199254740993],"type":"integer"}`,
		`{"enum":[1,2.5]}`:                        `{"enum":[1,2.5],"type":"number"}`,
		`{"enum":["a",null]}`:                     `{"enum":["a",null],"type":["string","null"]}`,
		`{"items":{"anyOf":[{"const":true}]}}`:    `{"items":{"anyOf":[{"const":true,"type":"boolean"}]}}`,
		`{"properties":{"enum":{"enum":["a"]}}}`:  `{"properties":{"enum":{"enum":["a"],"type":"string"}}}`,
		`{"enum":[1],"type":"number"}`:            "",
		`{"default":{"enum":["a"]},"items":true}`: "",
	} {
		assert.Equal(t, cmp.Or(want, given), string(withTypes(json.RawMessage(given))))
	}
}
