package session

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// turnAttempts spans about eight seconds of the store's back-off.
const turnAttempts = 6

const setAsideNotice = "The server crashed several times during the agent's turn, so that turn was set aside in case it is the cause. " +
	"Your message is kept: reply here to try again, or start a new thread."

var (
	turns = store.Queue[turnJob]("session.turn")

	errSetAside = errors.New("the turn was running at several crashes")
)

type turnJob struct {
	Thread string `json:"thread"`
	Turn   uint64 `json:"turn"`
	Spoke  uint64 `json:"spoke"`
}

func (s *Service) runTurn(ctx context.Context, job *store.Job, j turnJob) error {
	turn := &Turn{service: s, job: job, settings: s.cfg.Settings(), spoke: j.Spoke}
	var th thread
	var read provenance.Thread
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		th, _ = threads.Get(tx, j.Thread)
		read = provenance.Of(tx, j.Thread)
		turn.place, turn.channel, turn.input.Turn = th.place(), th.Channel, j.Turn
		for _, e := range turn.entries(tx) {
			if e.Seq == j.Turn {
				turn.input = e
			} else if e.Kind == Replied {
				turn.speeches++
			}
		}
		if th.Trigger != "" {
			turn.trigger = th.soleTrigger(turn.requesters(tx, turn.settings, &th))
		}
		return nil
	})
	if err != nil {
		return err
	} else if turn.haltedIn(&th) {
		return turn.endStopped(ctx, job)
	}

	words, err := turn.respond(ctx, &th, read)
	var notice string
	switch fault, final := errors.AsType[Fault](err); {
	case err == nil:
	case errors.Is(err, errHalted):
		return turn.endStopped(ctx, job)
	case errors.Is(err, errSetAside):
		s.cfg.Logger.Error("a turn that was running at several crashes is set aside", "thread", th.ID, "session", th.Session)
		notice = setAsideNotice
	case final && strings.TrimSpace(words) != "":
		notice = fault.Error()
	case final:
		notice = "The agent could not finish its answer. " + fault.Error()
	case ctx.Err() != nil, errors.Is(err, store.ErrOutdated), !turn.LastAttempt() && turn.waitToRetry(ctx, err):
		return err
	default:
		s.cfg.Logger.Error("the agent keeps failing", "thread", th.ID, "session", th.Session, "error", err)
		words, notice = "", outageNotice(err)
	}
	// The last words commit with the end of the job, so they are never said twice.
	err = turn.update(ctx, func(tx *store.Tx, th *thread) {
		if strings.TrimSpace(words) != "" {
			turn.say(tx, th, words)
		} else if turn.owesAnswer() {
			s.cfg.Door.Unanswered(tx, turn.input.Account, turn.input.Result.Request)
		}
		if notice != "" {
			s.cfg.Door.Notify(tx, turn.place, notice)
		}
		turn.tellUnopened(tx, notice != "")
		th.Awaited = ""
		job.Finish(tx)
	})
	if errors.Is(err, errHalted) {
		return turn.endStopped(ctx, job)
	}
	return err
}

// LastAttempt reports whether an error now would end the turn, and not have it run again.
func (t *Turn) LastAttempt() bool { return t.job.Failures()+1 >= turnAttempts }

func (t *Turn) owesAnswer() bool { return t.input.Kind == Asked && t.speeches == 0 }

// endStopped ends a turn that someone has stopped.
func (t *Turn) endStopped(ctx context.Context, job *store.Job) error {
	if !t.owesAnswer() && len(t.input.Unread.Files) == 0 {
		return nil
	}
	return t.service.inThread(ctx, t.place.Thread, func(tx *store.Tx, _ *thread) error {
		if t.owesAnswer() {
			t.service.cfg.Door.Unanswered(tx, t.input.Account, t.input.Result.Request)
		}
		t.tellUnopened(tx, true)
		job.Finish(tx)
		return nil
	})
}

// respond runs the agent until it is done or someone stops it.
func (t *Turn) respond(ctx context.Context, th *thread, read provenance.Thread) (words string, err error) {
	if t.job.SetAside() {
		return "", errSetAside
	}
	var served bool
	if t.agent, served = t.settings.assignment(t.channel); !served {
		return "", Fault(noAgent)
	}
	if err := t.agent.checkTokenLimit(th); err != nil {
		return "", err
	}
	if err := t.checkBeforeReading(ctx, read); err != nil {
		return "", err
	}
	cfg := t.service.cfg
	var watchers sync.WaitGroup
	defer watchers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	message := t.input.Message
	watchers.Go(func() { cfg.Door.Working(ctx, t.place, message) })
	number := t.input.Turn
	watchers.Go(func() {
		// If this watch fails, the turn still cannot say or propose anything more.
		if cfg.Store.Await(ctx, haltTopic(t.place.Thread), func(tx *store.Tx) bool {
			th, _ := threads.Get(tx, t.place.Thread)
			return th.StoppedAt >= number
		}) == nil {
			cancel(errHalted)
		}
	})

	if th.Awaited != "" { // the turn was cut off while it waited for an action
		_, err = t.await(ctx, th.Awaited)
	}
	if err == nil {
		words, err = t.agent.Agent.Respond(ctx, t)
	}
	if errors.Is(context.Cause(ctx), errHalted) {
		return "", errHalted
	}
	return words, err
}
