package bench

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// hungFigures come from a bot whose model never answers, so that a message is only stored.
type hungFigures struct {
	acks, inNewThread, inLongThread samples
}

func measureHung(ctx context.Context, t testing.TB, p plan) (f hungFigures) {
	model := rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) { <-a.Context.Done() })
	r := rig.New(t, rig.Options{Binary: !*inProcess, Model: model, Workspace: func(c *slacksim.Config) { c.AckTimeout = time.Minute }})
	defer r.Bot.Kill()
	say := func(thread string) (root string, took time.Duration, err error) {
		start := time.Now()
		m, err := r.Sim.Say(ctx, slacksim.Post{User: rig.Support1, Channel: rig.Channel, Thread: thread, Text: r.Mention("Are you there?")})
		return m.Root(), time.Since(start), err
	}
	crowd := func(thread string, count int) samples {
		took := make(samples, count)
		var group errgroup.Group
		group.SetLimit(p.atOnce)
		for i := range took {
			group.Go(func() (err error) { _, took[i], err = say(thread); return err })
		}
		require.NoError(t, group.Wait())
		return took
	}
	one := func(thread string) (string, time.Duration) {
		root, took, err := say(thread)
		require.NoError(t, err)
		return root, took
	}

	f.acks = crowd("", p.hung)
	long, _ := one("")
	crowd(long, p.longThread)
	for range p.single { // in turns, so that both meet the same disk
		fresh, _ := one("")
		_, inNew := one(fresh)
		_, inLong := one(long)
		f.inNewThread, f.inLongThread = append(f.inNewThread, inNew), append(f.inLongThread, inLong)
	}
	require.Len(t, r.Audit("session_opened"), p.hung+1+p.single)
	return f
}
