package chat

import (
	"context"
	"strings"
)

// call asks the model once. Neither the drafts nor the reply's text hold its thinking.
func (a *Agent) call(ctx context.Context, request Request, draft func(string)) (Reply, error) {
	ctx, release := a.metered(withFiles(ctx, request))
	defer release()
	waitForTag := a.opensInPrompt.Load()
	filtered := func(text string) {
		s := withoutThinking(text, true)
		if strings.TrimSpace(s.answer) != "" && (s.closedOnly || !waitForTag) {
			draft(s.answer)
		}
	}
	reply, err := a.model.Complete(ctx, request, filtered)
	// Stored reasoning can go bad, as when the key is now another account's. That must
	// not end the thread for good.
	if plain, differs := request.withoutVerbatim(); differs && Malformed(err) {
		a.cfg.Logger.Warn("the model's server refused a request, which is sent again without the model's earlier reasoning", "error", a.redact(err))
		reply, err = a.model.Complete(ctx, plain, filtered)
	}
	reply.Tokens = reply.cost(request, err != nil)
	s := withoutThinking(reply.Text, reply.Ending != Finished)
	reply.Text = s.answer
	if err == nil && reply.Ending == Finished {
		a.opensInPrompt.Store(s.closedOnly)
		if s.unclosed && len(reply.Calls) == 0 {
			reply.Ending = StillThinking
		}
	}
	return reply, err
}
