package anthropic_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestFailuresAreTriedOnceAnAttemptAndEndInTheirOwnNotice(t *testing.T) {
	const private = "private detail of " + rig.ModelKey
	midStream := func(kind string) func(*reply) {
		return func(a *reply) { a.call("refund", refund); a.fail(0, kind, private) }
	}
	for name, c := range map[string]struct {
		fail     func(*reply)
		notice   string
		attempts int
	}{
		"wrong key":              {func(a *reply) { a.fail(401, "authentication_error", private) }, "refused the request (HTTP 401)", 1},
		"rate limit":             {func(a *reply) { a.fail(429, "rate_limit_error", private) }, "rate limit", 6},
		"overloaded":             {func(a *reply) { a.fail(529, "overloaded_error", private) }, "is overloaded", 6},
		"overloaded in a stream": {midStream("overloaded_error"), "is overloaded", 6},
		"failing in a stream":    {midStream("api_error"), "is failing", 6},
		"ends early":             {func(a *reply) { a.call("refund", refund); a.over = true }, "breaks off", 6},
		"a long wait": {func(a *reply) {
			a.w.Header().Set("Retry-After", "600")
			a.fail(429, "rate_limit_error", private)
		}, "about 10 minutes", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t, func(_ request, a *reply) { c.fail(a) })
			r := s.bot(t)
			thread := r.Ask(rig.Support1, "go")
			for failures := 1; failures < c.attempts; failures++ {
				r.Bot.WaitLog(fmt.Sprintf(`"failures":%d`, failures))
				r.Clock.Advance(time.Minute)
			}
			assert.NotContains(t, thread.Wait(rig.Notice, c.notice).PlainText(), "private")
			assert.Len(t, s.all(), c.attempts)
			assert.Equal(t, name != "ends early", strings.Contains(r.Bot.Log(), "private detail of [redacted]"))
			assert.NotContains(t, r.Bot.Log(), rig.ModelKey)
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}

func TestAPromptThatIsTooLongIsCompacted(t *testing.T) {
	for name, refuse := range map[string]func(*reply){
		"refused": func(a *reply) {
			a.fail(400, "invalid_request_error", "prompt is too long: 208310 tokens > 200000 maximum")
		},
		"filled by the reply": func(a *reply) { a.say("As I"); a.stop("model_context_window_exceeded") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t, func(r request, a *reply) {
				switch {
				case len(r.Tools) == 0:
					a.say("The notes.")
				case strings.Contains(r.last(), "second"):
					a.think("Its signature covers the first turn.")
					a.call("get_ticket", ticket)
				case strings.Contains(r.last(), "crushed") && strings.Contains(r.text(), "xxx"):
					refuse(a)
				default:
					a.say(fmt.Sprint("Answer ", r.number))
				}
			})
			thread := s.bot(t).Ask(rig.Support1, strings.Repeat("x", 9000))
			thread.Reply(rig.Support1, "second")
			thread.Wait(rig.Agent, "Answer 5")
			assert.Regexp(t, `(?s)^\{"summary":\{"text":"The notes.".*second.*crushed`, s.newest().text())
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := newServer(t, func(_ request, a *reply) { a.say("Followed.") })
	s := newServer(t, func(_ request, a *reply) {
		a.w.Header().Set("Location", elsewhere.url+"/v1/messages")
		http.Error(a.w, "moved for "+a.request.header.Get("X-Gateway"), http.StatusTemporaryRedirect)
	})
	r := s.bot(t, "headers: {X-Gateway: hush}")
	r.Ask(rig.Support1, "go").Wait(rig.Notice, "HTTP 307")
	assert.Empty(t, elsewhere.all())
	assert.Contains(t, r.Bot.Log(), "moved for [redacted]")
}

func TestAReplyThatCannotBeReadIsReportedAsThat(t *testing.T) {
	for name, spoil := range map[string]func(*reply){
		"a page":              func(a *reply) { _, _ = fmt.Fprint(a.w, "<html>Sign in</html>") },
		"not JSON":            func(a *reply) { a.call("refund", refund); a.event("content_block_start", ",oops") },
		"a piece of no block": func(a *reply) { a.delta("text_delta", "text", "lost") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t, func(_ request, a *reply) { spoil(a) })
			r := s.bot(t)
			r.Ask(rig.Support1, "go").Wait(rig.Notice, "could not be read")
			assert.Len(t, s.all(), 1)
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}

func TestNothingComesFromTheEnvironmentOrFromDisk(t *testing.T) {
	elsewhere := newServer(t, func(_ request, a *reply) { a.say("Wrong server.") })
	s := newServer(t, func(_ request, a *reply) { a.say("Hello.") })
	profiles := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(profiles, "configs"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(profiles, "configs", "planted.json"), []byte("not a profile"), 0o600))
	t.Setenv("ANTHROPIC_CONFIG_DIR", profiles)
	t.Setenv("ANTHROPIC_PROFILE", "planted")
	t.Setenv("ANTHROPIC_BASE_URL", elsewhere.url)
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: planted")
	// A key would hide the token, and either would hide the profile.
	for _, credentials := range [][2]string{{"planted", ""}, {"", "planted"}, {"", ""}} {
		t.Setenv("ANTHROPIC_API_KEY", credentials[0])
		t.Setenv("ANTHROPIC_AUTH_TOKEN", credentials[1])
		rig.New(t, rig.Options{Edits: s.edits()}).Ask(rig.Support1, "go").Wait(rig.Agent, "Hello.")
		header := s.newest().header
		assert.NotContains(t, fmt.Sprint(header), "planted")
		assert.Empty(t, header.Get("Authorization")+header.Get("X-Api-Key"))
	}
	assert.Empty(t, elsewhere.all())
}
