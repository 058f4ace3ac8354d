package bot

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/session"
)

// redirectingSlack answers for every host without a network, and notes where the token went.
type redirectingSlack struct {
	to     string
	tokens []bool // of each request
}

func (s *redirectingSlack) RoundTrip(r *http.Request) (*http.Response, error) {
	s.tokens = append(s.tokens, r.Header.Get("Authorization") != "")
	answer := httptest.NewRecorder()
	if len(s.tokens) == 1 {
		http.Redirect(answer, r, s.to, http.StatusFound)
	} else {
		_, _ = answer.WriteString("content")
	}
	return answer.Result(), nil
}

func TestTheTokenFollowsARedirectOnlyToSlacksFiles(t *testing.T) {
	t.Parallel()
	withToken, withoutToken, notFollowed := []bool{true, true}, []bool{true, false}, []bool{true}
	for to, want := range map[string][]bool{
		"https://files-origin.slack.com/files-pri/T1-F1/a.txt":    withToken,
		"https://acme.enterprise.slack.com/files-pri/T1-F1/a.txt": withToken,
		"https://a.slack-edge.com/a.txt?signature=1":              withoutToken,
		"https://slack-files.com/a.txt":                           withoutToken,
		"https://acme.slack.com/?redir=/files-pri/T1-F1/a.txt":    notFollowed,
		"https://acme.slack.com/api/auth.revoke":                  notFollowed,
		"https://files.slack.com/files-pri/../api/auth.revoke":    notFollowed,
		"http://files.slack.com/files-pri/T1-F1/a.txt":            notFollowed,
		"https://files.slack.com.example/files-pri/a.txt":         notFollowed,
	} {
		slack := &redirectingSlack{to: to}
		w := newWorkspace(Credentials{APIURL: "https://slack.com/api/", BotToken: "xoxb-dummy"}, slog.New(slog.DiscardHandler))
		w.http.Transport = slack
		text, err := (&Outbox{w: w, files: true}).Open(t.Context(), session.File{Type: "text/plain", Locator: "https://files.slack.com/files-pri/T1-F1/a.txt"})
		assert.Equal(t, want, slack.tokens, to)
		if len(want) == 1 {
			assert.ErrorIs(t, err, errNotDownloaded, to)
		} else {
			assert.Equal(t, "content", text, to)
		}
	}
}
