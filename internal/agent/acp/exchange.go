package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/countersign-dev/countersign/session"
)

const (
	// cancelGrace is how long a program has to give up a prompt before it is killed.
	cancelGrace = 3 * time.Second
	// maxCalls also counts repeats of one call, which a turn answers without limit.
	maxCalls = 64

	draftTick = 250 * time.Millisecond
	draftFor  = 2 * time.Second // outlasts the turn's pause between drafts

	bytesPerToken = 4
	mostTokens    = 1 << 30
)

// A floor is what an exchange needs of a [session.Turn].
type floor interface {
	Call(ctx context.Context, action, arguments string) (session.Result, error)
	Say(ctx context.Context, markdown string) error
	Draft(ctx context.Context, markdown string) error
	Spend(ctx context.Context, tokens int) error
}

// An exchange is one prompt and all that comes of it. Only the goroutine that runs it
// touches the turn.
type exchange struct {
	program *program
	turn    floor
	speech  *speech
	calls   int
	spent   int

	offered   string    // the newest draft
	offeredAt time.Time // when it was first offered; zero once it must have been shown

	answered chan struct{} // closed once response and failure are set
	response sdk.PromptResponse
	failure  error
}

// exchange prompts the program and returns its last words. When it returns, the prompt
// has ended or the program has.
func (p *program) exchange(ctx context.Context, turn floor, prompt string) (string, error) {
	x := &exchange{program: p, turn: turn, speech: &speech{session: p.memory.Session}, answered: make(chan struct{})}
	p.memory.size += len(prompt)
	p.client.requests.Store(0)
	p.client.refusals.Store(0)
	p.client.speech.Store(x.speech)
	defer p.client.speech.Store(nil)
	calls, shut := p.tools.open()
	go func() {
		defer close(x.answered)
		// It outlives ctx, so that the program can be asked to stop before it is made to.
		x.response, x.failure = ask[sdk.PromptResponse](context.WithoutCancel(ctx), p, sdk.AgentMethodSessionPrompt,
			sdk.PromptRequest{SessionId: x.speech.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}})
	}()
	err := x.attend(ctx, calls)
	shut()
	if err != nil {
		x.cancel()
	}
	words := x.speech.sofar()
	p.memory.size += len(words)
	if err := cmp.Or(err, x.failure, x.settle(ctx)); err != nil {
		return "", err
	}
	return x.conclude(ctx, words)
}

func (x *exchange) attend(ctx context.Context, calls <-chan call) error {
	tick := time.NewTicker(draftTick)
	defer tick.Stop()
	for {
		var err error
		select {
		case <-x.answered:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case c := <-calls:
			err = x.propose(ctx, c)
		case <-tick.C:
			err = x.draft(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// draft offers the same words for a while, since the turn shows only some drafts, and
// then no more, since each one that it shows is a write.
func (x *exchange) draft(ctx context.Context) error {
	text := x.speech.sofar()
	switch {
	case text == "", text == x.offered && x.offeredAt.IsZero():
		return nil
	case text != x.offered:
		x.offered, x.offeredAt = text, time.Now()
	case time.Since(x.offeredAt) > draftFor:
		x.offeredAt = time.Time{}
	}
	return x.turn.Draft(ctx, text)
}

func (x *exchange) propose(ctx context.Context, c call) error {
	defer close(c.answer)
	if x.calls++; x.calls > maxCalls {
		return session.Fault(fmt.Sprintf("It made more than %d calls in one turn.", maxCalls))
	}
	words := x.speech.takeWhole()
	if err := x.turn.Say(ctx, words); err != nil {
		return err
	}
	result, err := x.turn.Call(ctx, c.action, c.arguments)
	if err != nil {
		return err
	}
	// A model was asked for this call. Usage is reported only at the end, too late for a cap.
	// The estimate leaves out the program's own prompt and tools.
	memory := &x.program.memory
	memory.size += len(words) + len(c.arguments)
	estimate := memory.size / bytesPerToken
	x.spent += estimate
	if err := x.turn.Spend(ctx, estimate); err != nil {
		return err
	}
	memory.size += len(result.Data)
	c.answer <- result
	return nil
}

// cancel asks the program to stop, and ends one that does not.
func (x *exchange) cancel() {
	p := x.program
	go func() { // the write blocks if the program does not read
		_ = p.conn.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: x.speech.session})
	}()
	select {
	case <-x.answered:
	case <-time.After(cancelGrace):
		p.log.Warn("the agent's program did not stop when asked, and is ended")
		p.end()
		<-x.answered
	}
}

// settle counts the rest of the turn's tokens: as reported, or else by estimate.
func (x *exchange) settle(ctx context.Context) error {
	rest := x.program.memory.size / bytesPerToken
	if usage := x.response.Usage; usage != nil && usage.TotalTokens > 0 {
		rest = int(min(usage.TotalTokens, mostTokens)) - x.spent
	} else if x.failure != nil {
		return nil // a program that cannot reach its model has used none
	}
	err := x.turn.Spend(context.WithoutCancel(ctx), rest)
	if _, capped := errors.AsType[session.Fault](err); capped {
		return nil // these words are paid for, and the next turn will be refused
	}
	return err
}

func (x *exchange) conclude(ctx context.Context, words string) (string, error) {
	var fault session.Fault
	switch x.response.StopReason {
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		fault = "It reached a limit of its own. Reply here to let it go on."
	case sdk.StopReasonRefusal:
		fault = "Its model declined to answer."
	case sdk.StopReasonCancelled:
		fault = "Its program gave up the turn. Reply here to let it go on."
	default:
		if words != "" || x.calls > 0 {
			return words, nil
		}
		fault = "It ended its turn without a word. Reply here to let it go on."
		if x.program.client.refusals.Load() > 0 {
			fault = "It asked for permission to run a tool itself, which is always refused. Reply here to let it go on."
		}
	}
	return "", cmp.Or(x.turn.Say(ctx, words), error(fault))
}
