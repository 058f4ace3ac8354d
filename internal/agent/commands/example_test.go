package commands

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnExampleFitsItsSchemaOrIsNotOffered(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"string","pattern":"^TKT-[0-9]+$"}`:              `TKT-1`,
		`{"type":"string","pattern":"^(cus|acct)-[a-z]{3,8}x?$"}`: `cus-aaa`,
		`{"type":"string","pattern":"^\\d{3}$"}`:                  `111`,
		`{"type":"string","pattern":"^T","examples":["T \"9\""]}`: `"T \"9\""`,
		`{"enum":["*low*","high"]}`:                               `"*low*"`,
		`{"const":7}`:                                             `7`,
		`{"type":"string","format":"date"}`:                       `2027-01-31`,
		`{"type":"string"}`:                                       `example`,
		`{"type":"boolean"}`:                                      `false`,
		`{"type":"integer","minimum":50}`:                         `50`,
		`{"type":"number"}`:                                       `1`,
		`{"type":"array","items":{"type":"string"}}`:              `"[\"example\"]"`,
		`{"type":"string","minLength":20}`:                        "",
		`{"type":"string","format":"ipv6"}`:                       "",
		`{"type":"integer","maximum":0}`:                          "",
		`{"type":"object"}`:                                       "",
		`{"type":"string","pattern":"^a{1000}$"}`:                 "",
		`{"type":"string","pattern":"[^\\s\\S]"}`:                 "",
		`{"enum":["a\nb"]}`:                                       "",
		"{\"enum\":[\"```\"]}":                                    "",
	} {
		command, ok := exampleCommand("act", json.RawMessage(`{"required":["x"],"properties":{"unused":{},"x":`+property+`}}`))
		if assert.Equal(t, want != "", ok, property) && ok {
			assert.Equal(t, "act x="+want, command)
		}
	}
}
