package rig

import (
	"fmt"
	"net/http"
)

// Finish gives the reason why a streamed answer ends, such as "length".
func (a *Answer) Finish(reason string) {
	a.event(fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason))
}

// Bill reports a streamed answer's tokens. Half of the prompt's were cached.
func (a *Answer) Bill(prompt, completion int) {
	a.event(fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`, prompt, completion, prompt/2))
}

// Fail answers with an error, and asks for a wait unless retryAfter is empty.
func (a *Answer) Fail(status int, retryAfter, message string) {
	if retryAfter != "" {
		a.w.Header().Set("Retry-After", retryAfter)
	}
	http.Error(a.w, fmt.Sprintf(`{"error":{"message":%q}}`, message), status)
}

func (a *Answer) event(data string) {
	a.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(a.w, "data: %s\n\n", data) // the bot may have hung up
}
