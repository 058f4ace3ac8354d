package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestImportKeepsEachParameterOrSaysWhatWasLost(t *testing.T) {
	const text, number = `{"type":"string"}`, `{"type":"integer"}`
	for name, c := range map[string]struct {
		schema, required, properties string
		lost                         []string
	}{
		"oneOf at the root": {
			`{"type":"object","oneOf":[{"properties":{"kind":{"const":"id"},"id":INT},"required":["kind","id"]},{"properties":{"kind":{"const":"url"},"url":TEXT,"tag":TEXT},"required":["kind","url"]}]}`,
			`"kind"`, `"kind":{"anyOf":[{"const":"id"},{"const":"url"}]},"id":INT,"url":TEXT,"tag":TEXT`,
			[]string{`"oneOf/0", one form of the call, which needs "id, kind"`, `"oneOf/1", one form of the call, which needs "kind, url" and may have "tag"`},
		},
		"anyOf that narrows a parameter in one form only": {
			`{"properties":{"a":TEXT,"b":TEXT},"anyOf":[{"required":["a"],"properties":{"a":{"const":"x"}}},{"required":["b"]}]}`,
			``, `"a":TEXT,"b":TEXT`,
			[]string{`"anyOf/0", one form of the call, which needs "a"`, `"anyOf/1", one form of the call, which needs "b"`},
		},
		"a default in one form only": {
			`{"oneOf":[{"properties":{"a":{"type":"integer","default":1}}},{"required":["b"]}]}`, ``, `"a":INT,"b":{}`,
			[]string{
				`"oneOf/0", one form of the call, which needs nothing more and may have "a"`, `"oneOf/1", one form of the call, which needs "b"`,
				`"default", which would be sent with the other forms of the call too`,
			},
		},
		"allOf through references": {
			`{"allOf":[{"$ref":"#/definitions/base"},{"properties":{"id":{"type":"integer","minimum":1},"b":TEXT}}],"definitions":{"base":{"properties":{"id":INT},"required":["id"]}}}`,
			`"id"`, `"id":{"allOf":[INT,{"type":"integer","minimum":1}]},"b":TEXT`, nil,
		},
		"properties on both sides of a reference": {
			`{"$ref":"#/$defs/base","properties":{"b":TEXT},"required":["b"],"$defs":{"base":{"properties":{"a":INT},"required":["a"]}}}`,
			`"a","b"`, `"a":INT,"b":TEXT`, nil,
		},
		"a limit on both sides of a reference": {
			`{"properties":{"a":{"$ref":"#/$defs/s","maxLength":5}},"$defs":{"s":{"type":"string","maxLength":9}}}`,
			``, `"a":{"type":"string","maxLength":5,"allOf":[{"type":"string","maxLength":9}]}`, nil,
		},
		"references with escapes and indexes": {
			`{"properties":{"a":{"anyOf":[TEXT,INT]},"b":{"$ref":"#/properties/a/anyOf/1"},"c":{"$ref":"#/$defs/x~1y%20z"}},"$defs":{"x/y z":TEXT}}`,
			``, `"a":{"anyOf":[TEXT,INT]},"b":INT,"c":TEXT`, nil,
		},
		"conditions": {
			`{"properties":{"a":TEXT},"if":{"required":["a"]},"then":{"properties":{"b":INT},"required":["b"]},"dependentRequired":{"a":["c"]}}`,
			``, `"a":TEXT,"b":INT,"c":{}`,
			[]string{`"dependentRequired/a", a condition, under which the call needs "c"`, `"if"`, `"then", a condition, under which the call needs "b"`},
		},
		"a required name with no schema": {`{"required":["a"]}`, `"a"`, `"a":{}`, nil},
		"parameters with no names": {
			`{"additionalProperties":TEXT,"minProperties":1}`, ``, ``,
			[]string{`"additionalProperties", the call takes parameters that it does not name; add those that you need`, `"minProperties"`},
		},
		"a root in another document": {`{"$ref":"other.json#/a"}`, ``, ``, []string{`"$ref"`}},
		"a root that is no schema":   {`[]`, ``, ``, []string{`"*", which is not a schema that allows a value`}},
		"oneOf and allOf in a parameter": {
			`{"properties":{"a":{"oneOf":[{"type":"string","format":"x"},INT]},"b":{"allOf":[{"$ref":"#/$defs/s"}],"default":"x"}},"$defs":{"s":TEXT}}`,
			``, `"a":{"anyOf":[TEXT,INT]},"b":{"allOf":[TEXT],"default":"x"}`,
			[]string{`"oneOf/0/format"`, `"oneOf", which became anyOf, so a value may fit several choices`},
		},
		"a number that was rounded on its way here": {
			`{"properties":{"a":{"type":"integer","enum":[9007199254740993]}}}`, ``, `"a":INT`, []string{`"enum"`},
		},
		"a forbidden property": {
			`{"properties":{"a":{"type":"object","properties":{"b":false,"c":true}}}}`, ``, `"a":{"type":"object","properties":{"b":{},"c":{}}}`,
			[]string{`"properties/b/*", which is not a schema that allows a value`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fill := strings.NewReplacer("TEXT", text, "INT", number).Replace
			draft, actions := imported(t, toolWith("tool", fill(c.schema)))
			require.Len(t, actions, 1)
			assert.JSONEq(t, fill(`{"type":"object","additionalProperties":false,"required":[`+c.required+`],"properties":{`+c.properties+`}}`), string(actions[0].Schema()))
			assert.Equal(t, c.lost, notKept(draft))
		})
	}
}

func TestImportSaysWhereItStopped(t *testing.T) {
	tool := toolWith("endless", `{"properties":{"a":{"type":"string"}},"allOf":[{"$ref":"#"},{"$ref":"#"},{"$ref":"#"}]}`)
	tool.Description = strings.Repeat("é", 310)
	draft, actions := imported(t, tool)
	assert.Contains(t, string(actions[0].Schema()), `"a":{"type":"string"}`)
	assert.Contains(t, draft, "which is too deep or too large")
	assert.Contains(t, draft, "(and 10 more characters)")
}
