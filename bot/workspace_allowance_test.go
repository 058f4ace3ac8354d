package bot

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A tierThree takes 50 calls in any minute, from any number of replicas.
type tierThree struct {
	mu      sync.Mutex
	times   []time.Time
	taken   []priority
	refused []priority
}

func (s *tierThree) answer(p priority) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.times); n >= 50 && time.Since(s.times[n-50]) < time.Minute {
		s.refused = append(s.refused, p)
		return &slack.RateLimitedError{RetryAfter: time.Minute - time.Since(s.times[n-50])}
	}
	s.times, s.taken = append(s.times, time.Now()), append(s.taken, p)
	return nil
}

// calls returns the priorities of the calls so far, once no more can be made at this time.
func (s *tierThree) calls() (taken, refused []priority) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.taken), slices.Clone(s.refused)
}

func (s *tierThree) count(p priority) int {
	taken, _ := s.calls()
	return len(slices.DeleteFunc(taken, func(other priority) bool { return other != p }))
}

// start makes n edits side by side, for as long as the test lasts.
func (s *tierThree) start(t *testing.T, w *Workspace, l limit, n int) {
	for range n {
		go func() { _ = w.call(t.Context(), l, func() error { return s.answer(l.priority) }) }()
	}
	synctest.Wait()
}

func editAt(p priority) limit { return limit{name: updateMethod, priority: p} }

func newReplica() *Workspace { return &Workspace{log: slog.New(slog.DiscardHandler)} }

// limitedReplica has met a 429 before, of another method.
func limitedReplica() *Workspace {
	w := newReplica()
	w.allowances.refused(limit{name: postMethod, channel: "C1"}, time.Second)
	return w
}

func TestAnAllowanceIsSpentInOrderOnceRetryAfterHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := newReplica(), &tierThree{}
		w.allowances.refused(editAt(ordinary), 5*time.Second)
		for _, p := range []priority{forOtherCopy, forThread, forPressedCard, forOtherCopy, forNewCard, forThread} {
			s.start(t, w, editAt(p), 1)
		}
		time.Sleep(5*time.Second - 1)
		taken, _ := s.calls()
		assert.Empty(t, taken)
		time.Sleep(200 * time.Millisecond)
		assert.False(t, w.allowances.isFree(editNow(forDraft)), "a draft overtakes nothing")
		time.Sleep(5 * time.Second)
		taken, _ = s.calls()
		assert.Equal(t, []priority{forNewCard, forPressedCard, forThread, forThread, forOtherCopy, forOtherCopy}, taken)
	})
}

func TestNothingWaitsForAServerThatLimitsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, began := newReplica(), time.Now()
		for range 1000 {
			for _, l := range []limit{editAt(forOtherCopy), editAt(forThread), {name: postMethod, channel: "C1"}, {name: "usergroups.list"}} {
				require.NoError(t, w.call(t.Context(), l, func() error { return nil }))
			}
		}
		assert.Zero(t, time.Since(began))
		assert.Len(t, w.allowances.all, 2, "no channel is remembered")
	})
}

func TestEachPriorityLeavesRoomForThoseAboveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := limitedReplica(), &tierThree{}
		s.start(t, w, editAt(forOtherCopy), 100)
		time.Sleep(lull + time.Second)
		s.start(t, w, editAt(forThread), 25)
		s.start(t, w, editAt(forPressedCard), 10)
		assert.Equal(t, []int{26, 14, 10}, []int{s.count(forOtherCopy), s.count(forThread), s.count(forPressedCard)})
		time.Sleep(5 * time.Minute)
		taken, _ := s.calls()
		assert.Len(t, taken, 135)
	})
}

func TestCopiesSpendNothingWhileClicksFollowEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := newWorkspace(Credentials{APIURL: "https://slack.com/api/"}, slog.New(slog.DiscardHandler)), &tierThree{} // it is never called
		for i := range 25 {
			s.start(t, w, editAt(forOtherCopy), 24)
			s.start(t, w, editAt(forPressedCard), 1)
			s.start(t, w, editAt(forThread), 1)
			require.Equal(t, i+1, s.count(forPressedCard))
			time.Sleep(time.Second)
		}
		assert.Equal(t, 20, s.count(forThread))
		assert.Zero(t, s.count(forOtherCopy))
	})
}

func TestALowPriorityIsNotPassedOverForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := limitedReplica(), &tierThree{}
		s.start(t, w, editAt(forPressedCard), 1000)
		s.start(t, w, editAt(forOtherCopy), 100)
		time.Sleep(10 * time.Minute)
		assert.GreaterOrEqual(t, s.count(forOtherCopy), 8)
		assert.Greater(t, s.count(forPressedCard), 450)
	})
}

func TestReplicasLearnToLeaveRoomTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		replicas, s := []*Workspace{limitedReplica(), limitedReplica()}, &tierThree{}
		for range 300 {
			for _, w := range replicas {
				s.start(t, w, editAt(forOtherCopy), 1)
			}
		}
		time.Sleep(90 * time.Second)
		for i := range 20 {
			s.start(t, replicas[i%2], editAt(forPressedCard), 1)
			time.Sleep(10 * time.Second)
		}
		_, refused := s.calls()
		assert.NotContains(t, refused, forPressedCard)
		assert.Equal(t, 20, s.count(forPressedCard))
	})
}

func TestThreeStreamingAnswersHoldUpNoRedraw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := newReplica(), &tierThree{}
		for i := 1; i <= 200; i++ {
			s.start(t, w, editNow(forDraft), 3)
			if i%4 == 0 {
				s.start(t, w, editNow(forThread), 1)
				require.Equal(t, i/4, s.count(forThread))
			}
			time.Sleep(1500 * time.Millisecond)
		}
		_, refused := s.calls()
		assert.Empty(t, refused)
		assert.Greater(t, s.count(forDraft), 50, "answers go on growing")
	})
}

func TestAPostThatHoldsUpACardGoesFirstInItsChannelAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s, cardBehind := limitedReplica(), &tierThree{}, make(chan struct{})
		s.start(t, w, limit{name: postMethod, channel: "C1"}, 5)
		s.start(t, w, limit{name: postMethod, channel: "C2"}, 5)
		var posted atomic.Bool
		go func() {
			l := limit{name: postMethod, channel: "C1", holdsUpCard: func(context.Context) error { <-cardBehind; return nil }}
			_ = w.call(t.Context(), l, func() error { posted.Store(true); return nil })
		}()
		time.Sleep(1500 * time.Millisecond)
		assert.Equal(t, 5+1, s.count(ordinary))
		close(cardBehind)
		time.Sleep(time.Second)
		assert.Equal(t, 5+1, s.count(ordinary))
		assert.True(t, posted.Load())
	})
}

func TestACallThatCannotWaitForItsTurnIsToldAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, began := newReplica(), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := w.call(ctx, limit{name: "usergroups.list"}, func() error { return &slack.RateLimitedError{RetryAfter: time.Minute} })
		assert.ErrorIs(t, err, errRateLimited)
		assert.Zero(t, time.Since(began))
	})
}
