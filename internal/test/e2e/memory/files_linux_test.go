//go:build integration

package memory

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Each API's shortest stream, with a place for its text.
const (
	completionStream = `data: {"choices":[{"delta":{"content":%q},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	anthropicStream  = "event: message_start\n" + `data: {"type":"message_start","message":{"content":[]}}` +
		"\n\nevent: content_block_start\n" + `data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}` +
		"\n\nevent: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}` +
		"\n\nevent: content_block_stop\n" + `data: {"type":"content_block_stop","index":0}` +
		"\n\nevent: message_delta\n" + `data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}` +
		"\n\nevent: message_stop\n" + `data: {"type":"message_stop"}` + "\n\n"
)

func TestManyPeopleSendFilesAtOnce(t *testing.T) {
	const screenshots, pdfs = 40, 4
	screenshot, pdf := rig.Padded(rig.PNG("screen.png", 9, 9), 2<<20), rig.Padded(rig.PDF("scan.pdf", 1), 10<<20)
	for kind, stream := range map[string]string{"openai": completionStream, "anthropic": anthropicStream} {
		t.Run(kind, func(t *testing.T) {
			// The rig's model would take longer to check these prompts than the server does to send them.
			answer := make(chan struct{})
			model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				text := "No file."
				if size, _ := io.Copy(io.Discard, r.Body); size > 2<<20 {
					text = "A file."
					select {
					case <-answer:
					case <-r.Context().Done():
					}
				}
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = fmt.Fprintf(w, stream, text)
			}))
			t.Cleanup(model.Close)
			r := capped(t, rig.Options{Edits: []string{
				"kind: commands", fmt.Sprintf("kind: %s\n  model: m\n  base_url: %s\n  reads: [images, pdf]", kind, model.URL),
			}}, "\nactions:\n")
			var roots []slacksim.Message
			for i := range screenshots + pdfs {
				// Each sender is told of the last file once the first is stored.
				files := []slacksim.File{screenshot, {Name: fmt.Sprint(i), Mimetype: "video/mp4"}}
				if i < pdfs {
					files[0] = pdf
				}
				roots = append(roots, r.Send(rig.Support1, "look", files...).Root)
			}
			for i := range roots {
				r.Told(rig.Support1, fmt.Sprintf(`"%d"`, i))
			}
			r.Ask(rig.Support2, "hi").Wait(rig.Agent, "No file.") // a short thread does not wait
			close(answer)
			waitForAll(t, r, roots, rig.Agent, []string{"A file."})
		})
	}
}
