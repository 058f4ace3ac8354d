package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTypedTextBecomesSlackMarkup(t *testing.T) {
	d := newDemo(t)
	for typed, want := range map[string]string{
		"@countersign refund":                 "<@U0BOT> refund",
		"@Bot, invite @ben.":                  "<@U0BOT>, invite <@UBEN>.",
		"@Ana Lopez and @ana":                 "<@UANA> and <@UANA>",
		"@bottle @nobody me@bot.example":      "@bottle @nobody me@bot.example",
		"<!channel> <@UBEN> a&b":              "&lt;!channel&gt; &lt;@UBEN&gt; a&amp;b",
		"see https://a.example/@bot?x=1&y=2.": "see <https://a.example/@bot?x=1&amp;y=2>.",
	} {
		status, answer := d.post("say", action{As: "UANA", Channel: "CHELP", Text: typed})
		require.Equal(t, http.StatusOK, status)
		assert.Equal(t, want, d.sim.Thread("CHELP", answer.TS)[0].Text)
	}
}
