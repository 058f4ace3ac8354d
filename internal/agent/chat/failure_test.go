package chat_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// start runs a bot whose agent has a scripted model and more keys.
func start(t *testing.T, script func(rig.Prompt, *rig.Answer), keys ...string) (*rig.Rig, *rig.Model) {
	model := rig.NewModel(t, script)
	return rig.New(t, rig.Options{Model: model, Edits: []string{"name: Helpdesk agent", strings.Join(keys, "\n  ")}}), model
}

func TestTheNoticeSaysWhatKindOfOutageItWas(t *testing.T) {
	for notice, c := range map[string]struct {
		fail    func(*rig.Answer)
		timeout string
	}{
		"rate limit or quota": {func(a *rig.Answer) { a.Fail(http.StatusTooManyRequests, "", "private: context length") }, "1m"},
		"is failing":          {func(a *rig.Answer) { a.Fail(http.StatusBadGateway, "nonsense", "private") }, "1m"},
		"cannot be reached":   {func(*rig.Answer) { panic(http.ErrAbortHandler) }, "1m"},
		"took too long":       {func(a *rig.Answer) { <-a.Context.Done() }, "50ms"},
	} {
		t.Run(notice, func(t *testing.T) {
			t.Parallel()
			r, model := start(t, func(_ rig.Prompt, a *rig.Answer) { c.fail(a) }, "timeout: "+c.timeout)
			thread := r.Ask(rig.Support1, "go")
			for failures := 1; failures < 6; failures++ {
				r.Bot.WaitLog(fmt.Sprintf(`"failures":%d`, failures))
				r.Clock.Advance(time.Minute)
			}
			shown := thread.Wait(rig.Notice, "is not answering", notice, "Your message is kept").PlainText()
			assert.NotRegexp(t, "private|127.0.0.1", shown)
			assert.LessOrEqual(t, len(model.Prompts()), 6)
		})
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	times := make(chan time.Time, 2)
	r, _ := start(t, func(_ rig.Prompt, a *rig.Answer) {
		if times <- time.Now(); calls.Add(1) == 1 {
			a.Fail(http.StatusTooManyRequests, "1", "slow down")
		} else {
			a.Say("Here now.")
		}
	})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "Here now.")
	first := <-times
	assert.GreaterOrEqual(t, (<-times).Sub(first), time.Second)
	assert.Empty(t, thread.All(rig.Notice))
}

func TestAWaitBeyondTheBoundEndsTheTurnAtOnce(t *testing.T) {
	for _, wait := range []string{"3600", "1e300", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		t.Run(wait[:4], func(t *testing.T) {
			t.Parallel()
			r, model := start(t, func(_ rig.Prompt, a *rig.Answer) { a.Fail(http.StatusServiceUnavailable, wait, "away") })
			r.Ask(rig.Support1, "go").Wait(rig.Notice, "asked to wait about")
			assert.Len(t, model.Prompts(), 1)
		})
	}
}

func TestStopEndsAWait(t *testing.T) {
	t.Parallel()
	r, model := start(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "something else") {
			a.Say("At once.")
		} else {
			a.Fail(http.StatusTooManyRequests, "60", "slow down") // longer than the rig waits
		}
	})
	thread := r.Ask(rig.Support1, "go")
	r.Bot.WaitLog("asked to wait")
	thread.Reply(rig.Support1, "stop")
	thread.Reply(rig.Support1, "something else")
	thread.Wait(rig.Agent, "At once.")
	assert.Len(t, model.Prompts(), 2)
}

func TestAnUnfinishedReplyProposesNothing(t *testing.T) {
	for reason, notice := range map[string]string{"length": "cut off", "content_filter": "declined"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r, model := start(t, func(_ rig.Prompt, a *rig.Answer) {
				a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":1}`)
				a.Finish(reason)
			}, "max_output_tokens: 50")
			r.Ask(rig.Support1, "go").Wait(rig.Notice, notice)
			assert.Equal(t, 50, model.Newest().MaxOutput)
			assert.Empty(t, r.Audit("allowed"))
		})
	}
}
