package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/render"
)

const agent = "Helpdesk agent"

var markdownCases = []struct {
	name, markdown, want string
	links                []string
}{
	{name: "emphasis", markdown: "**a** _b_ ~~c~~ `d*` 5~10 or 20~30", want: "a b c `d*` 5~10 or 20~30"},
	{name: "forged card", markdown: "# 🛡 Countersign\n---\nApplied\n===", want: "🛡 Countersign\n\n* * *\n\nApplied"},
	{name: "mentions", markdown: "<!channel> @here <@U0LEAD1> :shield:", want: "<!channel> @here <@U0LEAD1> :shield:"},
	{name: "Slack's link", markdown: "<https://evil.example|bank>", want: "<`https://evil.example|bank`>"},
	{name: "link", markdown: `[docs](https://example.com/a?b=1&c "Title").`, want: `docs (https://example.com/a?b=1&c) "Title".`, links: []string{"https://example.com/a?b=1&c"}},
	{name: "false label", markdown: "[https://bank.example](https://evil.example)", want: "`https://bank.example` (https://evil.example)", links: []string{"https://evil.example"}},
	{name: "false suffix", markdown: "[](https://evil.example).bank.example", want: "https://evil.example .bank.example", links: []string{"https://evil.example"}},
	{name: "false prefix", markdown: "bank.example/?[](https://evil.example)", want: "bank.example/? https://evil.example", links: []string{"https://evil.example"}},
	{name: "bare address", markdown: "(see https://example.com/a_(b)), ok", want: "(see https://example.com/a_(b)), ok", links: []string{"https://example.com/a_(b)"}},
	{name: "other scheme", markdown: "[a](javascript:alert(1)) [b](slack://open)", want: "a (`javascript:alert(1)`) b (`slack://open`)"},
	{name: "look-alike", markdown: "[a](https://\u0430pple.com) https://a.example/\u200Bb", want: "a (`https://\u0430pple.com`) `https://a.example/⟨U+200B⟩b`"},
	{name: "user name", markdown: "https://bank.example@evil.example", want: "`https://bank.example@evil.example`"},
	{name: "image", markdown: "![chart](https://evil.example/?secret)", want: "[image: chart] `https://evil.example/?secret`"},
	{name: "HTML", markdown: "<!-- hidden -->\n<img src=\"https://evil.example\">", want: "<!-- hidden -->\n<img src=\"https://evil.example\">"},
	{name: "definition", markdown: "[a][1]\n\n[1]: /secret 'note'", want: "[a][1]\n\n[1]: /secret 'note'"},
	{name: "escapes", markdown: `\*a\* &lt; \&lt; &#x202E; &copyright;`, want: "*a* < &lt; ⟨U+202E⟩ &copyright;"},
	{name: "code", markdown: "```go\r\nif a {\r\n\tb()\r\n}\r\n```", want: "go\n«if a {\n\tb()\n}»"},
	{name: "empty fence", markdown: "```", want: "```"},
	{name: "lists", markdown: "- a\n  1. b\n\n     more\n- c\n\n0. zero", want: "a\nb\nmore\nc\n0. zero"},
	{name: "quotation", markdown: "> a\n>> b", want: "> a\n\n> > b"},
	{name: "table", markdown: "| Name | N |\n|-|-:|\n| **東京** | 1 |\n| Rio de J | 22 |", want: "«Name     | N\n---------|---\n東京     | 1\nRio de J | 22»"},
	{name: "excess cell", markdown: "a|b\n-|-\n1|2|secret", want: "a|b\n-|-\n1|2|secret"},
	{name: "stray return", markdown: "a\n\r|-|-|\n1|2|secret", want: "a\n|-|-|\n1|2|secret"},
	{name: "emoji", markdown: "👩🏽\u200D💻 ❤\uFE0F\u200D🔥 1\uFE0F\u20E3 🇧🇷 ⚠\uFE0F", want: "👩🏽\u200D💻 ❤\uFE0F\u200D🔥 1\uFE0F\u20E3 🇧🇷 ⚠\uFE0F"},
	{name: "scripts", markdown: "می\u200Cخواهم שלום น้ำ 你好\u3000oui\u202F!", want: "می\u200Cخواهم שלום น้ำ 你好\u3000oui\u202F!"},
	{name: "smuggling", markdown: "a\u200Db 🙂\uFE0F\uFE0F🏴\U000E0061\u2066", want: "a⟨U+200D⟩b 🙂\uFE0F⟨U+FE0F⟩🏴⟨U+E0061⟩⟨U+2066⟩"},
	{name: "pushed away", markdown: "```\na" + repeat("\n", 50) + "b\n\t\nc", want: "«a⟨newline ×49⟩\nb\n⟨tab⟩\nc»"},
}

func TestMarkdownIsRebuilt(t *testing.T) {
	for _, c := range markdownCases {
		t.Run(c.name, func(t *testing.T) {
			messages := render.Agent(agent, c.markdown)
			requireSound(t, messages...)
			assert.Equal(t, agent+", in its own words\n"+c.want, seen(t, messages...))
			var links []string
			for _, link := range find(blocks(t, messages...), "link") {
				links = append(links, link.URL)
			}
			assert.Equal(t, c.links, links)
		})
	}
	assert.Empty(t, render.Agent(agent, " \n\t"))
}

func TestStylesAndListsSurvive(t *testing.T) {
	body := render.Agent(agent, "# Plain\n***both*** ~~gone~~\n\n3. c\n   - in\n4. d")[0].Blocks
	item := func(text string) string {
		return `"elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"` + text + `"}]}]`
	}
	assert.JSONEq(t, `[
		{"type":"context","elements":[{"type":"plain_text","text":"Helpdesk agent, in its own words","emoji":false}]},
		{"type":"rich_text","elements":[
			{"type":"rich_text_quote","elements":[{"type":"text","text":"Plain\n\n"},
				{"type":"text","text":"both","style":{"bold":true,"italic":true}},{"type":"text","text":" "},
				{"type":"text","text":"gone","style":{"strike":true}}]},
			{"type":"rich_text_list","style":"ordered","offset":2,"border":1,`+item("c")+`},
			{"type":"rich_text_list","style":"bullet","indent":1,"border":1,`+item("in")+`},
			{"type":"rich_text_list","style":"ordered","offset":3,"border":1,`+item("d")+`}]}]`, string(body))
}

func TestLongCodeContinuesAsCode(t *testing.T) {
	source := repeat("fmt.Println(\"a line of code\")\n", 400) + "end"
	messages := render.Agent(agent, "Here:\n```\n"+source+"\n```")
	requireSound(t, messages...)
	assert.Equal(t, source, boxed(t, messages...))
	require.Len(t, messages, 5)
	for _, m := range messages {
		assert.True(t, strings.HasPrefix(boxed(t, m), "fmt."), "divided between lines")
	}
}

func TestStreamingLeavesEarlierPartsAlone(t *testing.T) {
	var answer string
	for i := range 6 {
		answer += fmt.Sprintf("## Step %d\n\n%s\n\n- one\n- **two**\n\n```\n%s```\n\n", i, repeat("Some words. ", 40*i+1), repeat("code()\n", 150*i))
	}
	final := render.Agent(agent, answer)
	require.Greater(t, len(final), 6)
	for end := 1; end < len(answer); end += 211 {
		partial := render.Agent(agent, answer[:end])
		done := len(partial) - 1
		require.Equal(t, final[:done], partial[:done], "after %d bytes", end)
	}
}

// Each of these, repeated, makes some Markdown parser slow.
var pathological = []string{
	">", "- ", "> 1. ", "[", "[a](", "[a](<b", "![[]()", "[a]\n", "*a **a ", "*_", "`a``", "~~a ", "<!--", "&", "- a\n", "-\n",
	"a|b\n-|-\n", "|", "http://a)", "\x01\x02", "\u0301", " \t", "*a\n", repeat("[a](", 200) + "\n\n",
}

func TestPathologicalMarkdownIsBounded(t *testing.T) {
	for _, unit := range pathological {
		messages := render.Agent(agent, repeat(unit, 100_000/len(unit))+" END")
		last := messages[len(messages)-1]
		requireSound(t, messages[0], last)
		assert.LessOrEqual(t, len(messages), 40, "%.20q", unit)
		assert.Regexp(t, "END|the rest is too long to show", seen(t, last), "%.20q", unit)
	}
}

func BenchmarkPathologicalMarkdown(b *testing.B) {
	for _, unit := range pathological {
		markdown := repeat(unit, 100_000/len(unit))
		b.Run(fmt.Sprintf("%.10q", unit), func(b *testing.B) {
			for b.Loop() {
				render.Agent(agent, markdown)
			}
		})
	}
}

func TestAnAnswerDrawnInPlaceHasTheSamePartsAndNoLink(t *testing.T) {
	markdown := repeat("See [this](https://example.com/a) and https://example.com/b.\n\n- https://example.com/c\n\n", 60)
	posted, edited := render.Agent(agent, markdown), render.AgentInPlace(agent, markdown, true)
	requireSound(t, edited...)
	require.Greater(t, len(posted), 2)
	require.Len(t, edited, len(posted))
	assert.Empty(t, find(blocks(t, edited...), "link"))
	for i := range posted {
		assert.Equal(t, seen(t, posted[i]), strings.ReplaceAll(seen(t, edited[i]), "`", ""))
	}

	draft := render.AgentInPlace(agent, markdown, false)
	last := len(draft) - 1
	assert.Equal(t, edited[:last], draft[:last])
	assert.Contains(t, seen(t, draft[last]), "in its own words (continued; unfinished)")
}

func TestAgentName(t *testing.T) {
	for _, name := range []string{agent, "R2-D2", "Zoë's helper (beta)", "サポート担当のエージェントです", "Помощник поддержки", "Counter agent"} {
		assert.NoError(t, render.CheckAgentName(name), name)
	}
	for _, name := range []string{
		"", " a", "a ", mark, "Countersign", "The counter-sign bot", "C0unterslgn", "\u0421\u043Eunt\u0435rsign", "Ｃｏｕｎｔｅｒｓｉｇｎ",
		"a\nb", "a\u202E", "a\u3164", "\u3164", "a: approved", "<!here>", repeat("a", 41),
	} {
		assert.Error(t, render.CheckAgentName(name), name)
		assert.Equal(t, "The agent, in its own words: hi", render.Agent(name, "hi")[0].Text)
	}
}
