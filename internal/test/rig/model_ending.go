package rig

import (
	"fmt"
	"net/http"
)

// Finish gives the reason why a streamed answer ends, such as "length".
func (a *Answer) Finish(reason string) {
	if a.finished = reason; !a.prompt.Responses {
		a.event(fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason))
	}
}

// Bill reports a streamed answer's tokens. Half of the prompt's were cached.
func (a *Answer) Bill(prompt, completion int) {
	if a.usage.InputTokens, a.usage.OutputTokens = prompt, completion; !a.prompt.Responses {
		a.event(fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}}`, prompt, completion, prompt/2))
	}
}

// Fail answers with an error, and asks for a wait unless retryAfter is empty.
func (a *Answer) Fail(status int, retryAfter, message string) {
	if retryAfter != "" {
		a.w.Header().Set("Retry-After", retryAfter)
	}
	http.Error(a.Raw(), fmt.Sprintf(`{"error":{"message":%q}}`, message), status)
}

// end closes a stream as a server does whose reply is whole.
func (a *Answer) end() {
	switch {
	case a.raw:
		return
	case a.prompt.Responses:
		a.endResponse()
		return
	case a.finished != "":
	case a.calls > 0 && a.model.provider != Gemini:
		a.Finish("tool_calls")
	default:
		a.Finish("stop")
	}
	a.event("[DONE]")
}
