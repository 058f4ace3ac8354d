package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

// An Agent proposes actions and talks. It is not trusted.
type Agent interface {
	// Respond takes one turn and returns its last words, if any, in Markdown. After
	// an error or a crash it is called again, and the history then includes what the
	// turn had done. A [Fault] ends the turn at once, after any words that come with it.
	Respond(ctx context.Context, turn *Turn) (string, error)
}

// A Fault is an agent's error that trying again would not cure. The thread is
// shown its text, as the server's own words.
type Fault string

func (f Fault) Error() string { return string(f) }

// An Assignment gives an agent its place and its limits.
type Assignment struct {
	Agent Agent
	Name  string
	// Channels are those that it serves. With none, it serves all that no other does.
	// One that ends in * stands for all that begin so, and that no agent names in full.
	Channels []string
	// Actions are all that exist for it. Nil means every action.
	Actions []string
	// MaxTokens caps what one session may use. Zero means no cap.
	MaxTokens int
	// Reads holds "images", "pdf" or both, if the agent takes such files as [Media]. The door
	// then needs a method Download(context.Context, File) (io.ReadCloser, error).
	Reads []string
	// Unwatched must be set if the agent has tools of its own. The server then does not see all
	// that it reads, and treats its threads as untrusted.
	Unwatched bool
	// TurnsAtOnce is how many turns it is given at once. Zero means the default.
	TurnsAtOnce int
}

// assignment returns the agent for a channel, if there is one.
func (s *Settings) assignment(channel string) (Assignment, bool) {
	begins := func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return open && strings.HasPrefix(channel, prefix)
	}
	for _, serves := range []func(Assignment) bool{
		func(a Assignment) bool { return slices.Contains(a.Channels, channel) },
		func(a Assignment) bool { return slices.ContainsFunc(a.Channels, begins) },
		func(a Assignment) bool { return len(a.Channels) == 0 },
	} {
		if i := slices.IndexFunc(s.Agents, serves); i >= 0 {
			return s.Agents[i], true
		}
	}
	return Assignment{}, false
}

// share is the part of the turns that a person's turn waits in. Each agent has its own, so
// that one whose model hangs silences no other.
func (a Assignment) share(person string) store.Share {
	return store.Share{Name: a.Name, Limit: cmp.Or(a.TurnsAtOnce, turnsAtOnce), Person: person}
}

const noAgent = "No agent serves this conversation."

func (a Assignment) has(action string) bool {
	return a.Actions == nil || slices.Contains(a.Actions, action)
}

func (a Assignment) checkTokenLimit(t *thread) error {
	if a.MaxTokens > 0 && t.Tokens >= a.MaxTokens {
		return Fault(fmt.Sprintf("This session has used its %d tokens. Say end and then reply, to continue in a new one.", a.MaxTokens))
	}
	return nil
}

// Spend counts tokens against the session. Once its cap is reached it returns a
// [Fault], and the agent must make no further call to its model.
func (t *Turn) Spend(ctx context.Context, tokens int) (err error) {
	// Even a turn that has been stopped has used them.
	failed := t.service.inThread(context.WithoutCancel(ctx), t.place.Thread, func(_ *store.Tx, th *thread) error {
		th.Tokens += max(tokens, 0)
		err = t.agent.checkTokenLimit(th)
		return nil
	})
	if failed != nil {
		return failed
	}
	return err
}
