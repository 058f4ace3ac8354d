//go:build integration

package replicas

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Of 1,200 requests, 1,000 are approved and applied, 100 approved after their facts
// have moved, and 100 denied.
func TestThousandApprovalsUnderFire(t *testing.T) {
	const errands, atOnce = 1200, 32
	server := ownPostgres(t)
	// Neither a retry nor a reading of history may make good a message that was
	// acknowledged and then lost.
	c := newCluster(t, rig.Options{Postgres: server, Workspace: noRetries, Edits: []string{"\nslack:\n", "\nslack:\n  catch_up: 0\n"}})
	s := &storm{load: c.newLoad(errands, atOnce), server: server, balancer: c.balance(), hits: map[string]int{}}
	for range 3 {
		s.replicas = append(s.replicas, s.balancer.join())
	}

	faults := []func(){
		s.kill, s.pause, s.restart(pgtest.Fast), s.kill, s.restart(pgtest.Immediate),
		s.pause, s.kill, s.restart(pgtest.Fast), s.wakeInOutage, s.restart(pgtest.Immediate),
	}
	began, round := time.Now(), errands/len(faults)
	for i, fault := range faults {
		s.release(i*round, (i+1)*round)
		require.Eventually(t, func() bool { return s.decided.Load() >= int64(i*round+round/5) }, patience, time.Millisecond)
		fault()
		require.False(t, t.Failed())
	}
	s.running.Wait()
	c.quiet()
	t.Logf("%d requests in %v; %d repeats; faults that hit: %v; slowest takeover %v",
		errands, time.Since(began).Round(time.Second), s.repeats.Load(), s.hits, s.slowest.Round(time.Millisecond))

	for _, kind := range []string{"kill", "pause", "wake in outage", "fast", "immediate"} {
		assert.Positive(t, s.hits[kind], "no %s hit work in progress", kind)
	}
	assert.Less(t, s.slowest, takeover)
	s.judge()
	assert.Equal(t, "1000", c.refunds())
}

// A storm breaks things under a load, and counts the faults that provably hit work
// in progress.
type storm struct {
	*load
	server   *pgtest.Server
	balancer *balancer
	replicas []*rig.Bot
	turn     int

	hits    map[string]int
	slowest time.Duration
}

func (s *storm) victim() int {
	s.turn++
	return s.turn % len(s.replicas)
}

func (s *storm) kill() {
	for hit := false; !hit && s.underWay.Load() > 0; {
		i := s.victim()
		s.replicas[i].Kill()
		held := s.heldJobs()
		s.replicas[i] = s.balancer.join()
		if hit = s.outlast(held); hit {
			s.hits["kill"]++
		}
	}
}

func (s *storm) pause() { s.freeze("pause", func(wake func()) { wake() }) }

// wakeInOutage resumes a replica when it cannot find out that it has lost its jobs.
func (s *storm) wakeInOutage() {
	s.freeze("wake in outage", func(wake func()) {
		require.NoError(s.t, s.server.Halt(pgtest.Fast))
		wake()
		for _, replica := range s.replicas {
			s.awaitReadyz(replica, storeAway)
		}
		require.NoError(s.t, s.server.Resume())
	})
}

// freeze stops a replica until the others have taken its jobs and a lease has passed.
func (s *storm) freeze(kind string, then func(wake func())) {
	for s.underWay.Load() > 0 {
		replica := s.replicas[s.victim()]
		wake := func() { s.signal(replica, syscall.SIGCONT) }
		s.signal(replica, syscall.SIGSTOP)
		overdue := time.After(lease)
		if s.outlast(s.heldJobs()) {
			<-overdue
			s.hits[kind]++
			then(wake)
			return
		}
		wake()
	}
}

func (s *storm) restart(mode pgtest.Mode) func() {
	return func() {
		busy, repeats := len(s.heldJobs().ids) > 0, s.repeats.Load()
		require.NoError(s.t, s.server.Restart(mode))
		if busy && s.repeats.Load() > repeats {
			s.hits[string(mode)]++
		}
	}
}

// attempts are the jobs that were running at one moment.
type attempts struct {
	at          time.Time
	ids, claims []int64
}

func (s *storm) heldJobs() (held attempts) {
	held.at = time.Now()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) { // our own connections die in restarts too
		held.ids, held.claims = nil, nil
		rows, err := s.store.Query(`SELECT id, claims FROM countersign_jobs WHERE lease > now() + '3s'`)
		require.NoError(t, err)
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			var id, claims int64
			require.NoError(t, rows.Scan(&id, &claims))
			held.ids, held.claims = append(held.ids, id), append(held.claims, claims)
		}
		require.NoError(t, rows.Err())
	}, patience, glance)
	return held
}

// outlast waits until those attempts are over, and reports whether any had to be
// taken from a replica that no longer renewed its lease.
func (s *storm) outlast(held attempts) (orphaned bool) {
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		var left, lapsing int
		require.NoError(t, s.store.QueryRow(`
			SELECT count(*), count(*) FILTER (WHERE lease < now() + '2s')
			FROM countersign_jobs JOIN unnest($1::bigint[], $2::bigint[]) AS held (id, claims) USING (id, claims)
			WHERE lease IS NOT NULL`, held.ids, held.claims).Scan(&left, &lapsing))
		if lapsing > 0 {
			orphaned, s.slowest = true, max(s.slowest, time.Since(held.at))
		}
		assert.Zero(t, left)
	}, patience, 4*glance)
	return orphaned
}
