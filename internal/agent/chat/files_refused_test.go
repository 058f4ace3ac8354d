package chat_test

import (
	"bytes"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestOnlyTheFileThatIsRefusedIsWithdrawn(t *testing.T) {
	t.Parallel()
	locked, cut := rig.PDF("bad", 1), rig.PNG("bad", 50, 50)
	locked.Content = bytes.Replace(locked.Content, []byte("/Root"), []byte("/Encrypt 9 0 R /Root"), 1)
	cut.Content = cut.Content[:45]
	for why, bad := range map[string]slacksim.File{
		"it has more pages than the model takes": rig.PDF("bad", 101),
		"it is protected by a password":          locked,
		"the model's server refused it":          cut,
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			r, model := start(t, counting, readsBoth)
			thread := r.Send(rig.Support1, "first", invoice)
			thread.Send(rig.Support1, "second", screenshot, bad)
			thread.Wait(rig.Agent, "second: 2 files.")
			refusals := len(model.Refusals())
			thread.Ask(rig.Support1, "third")
			thread.Wait(rig.Agent, "third: 2 files.")
			assert.Equal(t, given(invoice, screenshot), model.Newest().Files)
			assert.Contains(t, model.Newest().Text(), `which you cannot see now","title":"bad"}`)
			assert.Len(t, model.Refusals(), refusals, "it was sent again")
			assert.NotContains(t, toldOnce(t, r, rig.Support1, `The agent cannot see "bad": `+why).PlainText(), "screen.png")
		})
	}
}

// hurried waits for a message while it skips the pauses between a turn's attempts.
func hurried(t *testing.T, r *rig.Rig, thread *rig.Thread, kind, text string) {
	t.Helper()
	require.Eventually(t, func() bool {
		r.Clock.Advance(time.Second)
		return len(thread.All(kind, text)) > 0
	}, time.Minute, 10*time.Millisecond, text)
}

func TestAModelThatTakesNoFilesStillAnswers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		provider rig.Provider
		fail     func(*rig.Answer)
		why      string
	}{
		"DeepSeek":   {rig.DeepSeek, nil, "server refused it"},
		"OpenRouter": {rig.Generic, func(a *rig.Answer) { a.Fail(http.StatusNotFound, "", "No endpoints found") }, "server refused it"},
		"llama.cpp":  {rig.Generic, func(a *rig.Answer) { a.Fail(http.StatusInternalServerError, "", "image input is not supported") }, "server refused it"},
		"a proxy":    {rig.Generic, func(a *rig.Answer) { a.Fail(http.StatusRequestEntityTooLarge, "", "") }, "can take at once"},
		"a filter":   {rig.Generic, func(a *rig.Answer) { a.Finish("content_filter") }, "declined"},
		"a crash":    {rig.Generic, func(*rig.Answer) { panic(http.ErrAbortHandler) }, "keeps failing on it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, c.provider, func(p rig.Prompt, a *rig.Answer) {
				if len(p.Files) > 0 {
					c.fail(a)
				} else {
					counting(p, a)
				}
			})
			r := rig.New(t, rig.Options{Model: model, Edits: []string{"name: Helpdesk agent", readsBoth}})
			thread := r.Send(rig.Support1, "look", screenshot, invoice)
			hurried(t, r, thread, rig.Agent, "look: 0 files.")
			toldOnce(t, r, rig.Support1, c.why, "screen.png", "invoice.pdf")
			assert.Empty(t, thread.All(rig.Notice))
			assertStored(t, r, 0, 0)
		})
	}
}

func TestAFailureThatIsNotAFilesLosesNone(t *testing.T) {
	t.Parallel()
	for status, notice := range map[int]string{http.StatusUnauthorized: "HTTP 401", http.StatusBadGateway: "is failing"} {
		t.Run(notice, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			r, _ := start(t, func(p rig.Prompt, a *rig.Answer) {
				if mended.Load() {
					counting(p, a)
				} else {
					a.Fail(status, "", "")
				}
			}, readsBoth)
			thread := r.Send(rig.Support1, "look", screenshot)
			hurried(t, r, thread, rig.Notice, notice)
			mended.Store(true)
			thread.Ask(rig.Support1, "again")
			thread.Wait(rig.Agent, "again: 1 files.")
			assert.Empty(t, r.Sim.Ephemerals(rig.Support1))
		})
	}
}
