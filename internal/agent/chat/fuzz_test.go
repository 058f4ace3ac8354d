package chat

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzMendArguments(f *testing.F) {
	tools := []Tool{{Name: "act", Schema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"},"s":{"type":"string"},
		"l":{"type":"array","items":{"anyOf":[{"type":"boolean"},{"type":"object","additionalProperties":{"type":"number"}}]}}}}`)}}
	f.Add(`{"n":"1","s":2,"l":"[\"true\",{\"a\":\"1.5\"}]"}`)
	f.Add(`"{\"n\":\"\\ud800\"}"`)
	f.Fuzz(func(t *testing.T, arguments string) {
		mended := mendArguments(Call{Name: "act", Arguments: arguments}, tools)
		require.True(t, mended == arguments || json.Valid([]byte(mended)) && mended[0] == '{', mended)
		require.Equal(t, mended, mendArguments(Call{Name: "act", Arguments: mended}, tools), "a second pass finds nothing")
	})
}

func FuzzThinking(f *testing.F) {
	f.Add("a ``` <think> `", "\n\nAnswer </think> `<think>` <thi", true)
	f.Fuzz(func(t *testing.T, thinking, answer string, partial bool) {
		const tracer = "ж"
		thinking = strings.ReplaceAll(thinking, "</think>", tracer) + tracer
		text := "<think>" + tracer + thinking + "</think>" + strings.ReplaceAll(answer, tracer, "")
		if !strings.Contains(strings.ReplaceAll(answer, tracer, ""), tracer[:1]) {
			require.NotContains(t, withoutThinking(text, partial).answer, tracer)
		}
	})
}
