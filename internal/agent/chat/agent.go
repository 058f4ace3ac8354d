package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/session"
)

// Config says which model to use and how far to let it go.
type Config struct {
	BaseURL      string
	APIKey       string      // may be empty, for a local server
	Headers      http.Header // sent with each request; every value is a secret
	Model        string
	Name         string
	Instructions string
	MaxSteps     int           // model calls in one turn, summaries aside
	Timeout      time.Duration // of one model call
	// ContextTokens is the model's window, which holds the prompt and the reply.
	ContextTokens   int
	MaxOutputTokens int    // zero leaves it to the server
	ReasoningEffort string // empty leaves it to the server
	Responses       bool   // OpenAI's Responses API, and not Chat Completions
	Logger          *slog.Logger
}

// An Agent implements [session.Agent].
type Agent struct {
	cfg   Config
	model Model
	// opensInPrompt is set if the last reply's thinking had no opening tag. The next
	// reply then has no draft before its closing tag.
	opensInPrompt atomic.Bool
}

// New returns an agent. It makes no connection.
func New(cfg Config, model Model) *Agent { return &Agent{cfg: cfg, model: model} }

// A conversation is one attempt at a turn.
type conversation struct {
	*Agent
	turn *session.Turn
	// request only grows between compactions, which keeps it in a provider's cache.
	request Request
	hold    *memory.Hold // for the request
	room    int          // for history, in bytes
	capped  error        // once the session's tokens are used up
	failure error        // of the last model call, as the provider gave it
}

// Respond takes one turn.
func (a *Agent) Respond(ctx context.Context, turn *session.Turn) (string, error) {
	actions := turn.Actions()
	c := &conversation{Agent: a, turn: turn, request: Request{System: Briefing(a.cfg.Name, a.cfg.Instructions), Tools: toolsOf(actions)}}
	if turn.Input().Kind != session.Asked {
		c.request.Tools = a.withPlan(c.request.Tools, actions)
	}
	c.hold = memory.ForKeeping()
	defer c.hold.Release()
	if err := c.begin(ctx); err != nil {
		return "", err
	}
	for range a.cfg.MaxSteps {
		reply, err := c.next(ctx)
		if err == nil {
			err = c.remember(reply)
		}
		switch {
		case err != nil:
			return "", err
		case reply.Ending == Declined:
			return "", session.Fault("Its model declined to reply. If that goes on, start a new thread.")
		case reply.Ending == CutOff && callsPlan(reply, c.request.Tools): // to go on would end the same way
			return reply.Text, session.Fault("The model reached its length limit while it wrote a plan, so none of that plan was proposed. Ask for the job in smaller parts, or have an admin raise max_output_tokens.")
		case reply.Ending == CutOff:
			return reply.Text, session.Fault("The model's reply was cut off at its length limit, and nothing in that reply was proposed. Reply here to let it go on.")
		case reply.Ending == StillThinking:
			return reply.Text, session.Fault("The model's reply ended in the middle of its thinking. Reply here to let it go on.")
		case len(reply.Calls) == 0:
			return reply.Text, c.capped
		}
		if err := c.act(ctx, reply); err != nil {
			return "", err
		}
		if c.capped != nil {
			return "", c.capped
		}
	}
	return "", session.Fault(fmt.Sprintf("It reached its limit of %d steps in one turn. Reply here to let it go on.", a.cfg.MaxSteps))
}

func (c *conversation) act(ctx context.Context, reply Reply) error {
	if err := c.turn.Say(ctx, reply.Text); err != nil {
		return err
	}
	var results []session.Result
	for i := range reply.Calls {
		call := &reply.Calls[i]
		call.Arguments = mendArguments(*call, c.request.Tools)
		result, err := c.turn.Call(ctx, call.Name, call.Arguments)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	c.request.replied(reply, results)
	return nil
}

const errTurnTooLong = session.Fault("This turn alone is more than its model can read. Ask for less at a time.")

// nextThatFits gets the model's next reply, making room for it where need be.
func (c *conversation) nextThatFits(ctx context.Context) (Reply, error) {
	for refused := false; ; refused = true {
		if refused || c.used() > c.room {
			// Our estimate is cautious, so only the server's word ends a turn.
			if shorter, err := c.shorten(ctx); err != nil {
				return Reply{}, err
			} else if refused && !shorter {
				return Reply{}, errTurnTooLong
			}
		}
		reply, err := c.complete(ctx, c.request, c.turn.Draft)
		if !errors.Is(err, ErrTooLong) {
			return reply, err
		}
		c.room = max(min(c.room, c.used()*3/4), leastRoom)
	}
}

// complete makes one model call and pays for it. A call that reaches the session's cap
// still gives its reply; the next one is not made.
func (c *conversation) complete(ctx context.Context, request Request, draft func(context.Context, string) error) (Reply, error) {
	if c.failure = nil; c.capped != nil {
		return Reply{}, c.capped
	}
	if err := c.hold.Grow(ctx, c.memoryOwner(), request.memory()); err != nil {
		return Reply{}, err
	}
	if err := c.fill(ctx, request); err != nil {
		return Reply{}, err
	}
	call, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	var undrafted error
	reply, failure := c.call(call, request, func(text string) {
		if err := draft(ctx, text); err != nil {
			undrafted = err
			cancel()
		}
	})
	if reply.Tokens > 0 {
		err := c.turn.Spend(ctx, reply.Tokens)
		if _, capped := errors.AsType[session.Fault](err); capped {
			c.capped = err
		} else if err != nil {
			return Reply{}, err
		}
	}
	if err := cmp.Or(ctx.Err(), undrafted); err != nil {
		return Reply{}, err
	} else if failure != nil {
		c.failure = failure
		return Reply{}, c.explain(failure)
	}
	return reply, nil
}
