package chat

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A typist is a model that streams its text one character at a time.
type typist struct {
	text   string
	ending Ending
}

func (m *typist) Complete(_ context.Context, _ Request, draft func(string)) (Reply, error) {
	for i := range m.text + " " {
		draft(m.text[:i])
	}
	return Reply{Text: m.text, Ending: m.ending}, nil
}

func ask(t *testing.T, agent *Agent) (reply Reply, drafts []string) {
	reply, err := agent.call(t.Context(), Request{}, func(text string) { drafts = append(drafts, text) })
	require.NoError(t, err)
	return reply, drafts
}

func TestThinkingIsInNoDraftAndNoAnswerWhereverTheStreamIsDivided(t *testing.T) {
	for text, want := range map[string]string{
		"<think>secret</think>\n\nAnswer.":                        "Answer.",
		"\n<think>\n\n</think>\n\nAnswer.":                        "Answer.",
		"<think>a ``` secret <think> `</think>Answer `x`.":        "Answer `x`.",
		"<think>secret</think>One. <think>secret</think>Two.":     "One. Two.",
		"<think>secret</think><think>secret</think>\n答え":          "答え",
		"<thought>secret</thought>A <thinking>secret</thinking>B": "A B",
		"[THINK]secret[/THINK]Answer.":                            "Answer.",
		"◁think▷secret◁/think▷Answer.":                            "Answer.",
		"<think>secret</think>":                                   "",
		"1 < 2, and [T] is a list.":                               "1 < 2, and [T] is a list.",
	} {
		reply, drafts := ask(t, New(Config{}, &typist{text: text}))
		assert.Equal(t, want, reply.Text)
		assert.Equal(t, Finished, reply.Ending, text)
		assert.Equal(t, want == "", len(drafts) == 0, text)
		for _, draft := range drafts {
			assert.True(t, strings.HasPrefix(want, draft), "%q is a draft of %q", draft, text)
		}
	}
}

func TestAnAnswerCanBeAboutThinkingTags(t *testing.T) {
	for _, text := range []string{
		"Strip `<think>` and `</think>`.", "```\n<think>\nexample\n</think>\n```", "It starts with a <think> tag.", "It ends with a </think> tag.", "a <",
	} {
		reply, _ := ask(t, New(Config{}, &typist{text: text}))
		assert.Equal(t, text, reply.Text)
		assert.Equal(t, Finished, reply.Ending, text)
	}
}

func TestThinkingThatNeverEndsIsNotShownButIsPaidFor(t *testing.T) {
	for ending, want := range map[Ending]Ending{Finished: StillThinking, CutOff: CutOff} {
		reply, drafts := ask(t, New(Config{}, &typist{"<think>" + strings.Repeat("secret ", 30), ending}))
		assert.Equal(t, Reply{Ending: want, Tokens: 72}, reply)
		assert.Empty(t, drafts)
	}
}

func TestThinkingThatThePromptOpened(t *testing.T) {
	model := &typist{text: "secret\n</think>\n\nAnswer."}
	agent := New(Config{}, model)
	reply, _ := ask(t, agent)
	assert.Equal(t, "Answer.", reply.Text)
	_, drafts := ask(t, agent)
	assert.Equal(t, "A", drafts[0], "from the second reply on, drafts wait for the tag")

	model.text = "Plain."
	reply, _ = ask(t, agent)
	assert.Equal(t, "Plain.", reply.Text)
	_, drafts = ask(t, agent)
	assert.NotEmpty(t, drafts, "and they stop waiting if it no longer comes")
}
