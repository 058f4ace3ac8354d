package sqlaction

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestWriteIsRecordedWithItsEffect(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		e := checking(effect("R1", backendtest.Inputs(t, refundArgs)), f.fact(orderFact, true))
		e.OnceKey = "TKT-2"
		result, err := f.refund().Run(t.Context(), e)
		require.NoError(t, err)
		assert.Equal(t, `{"rows_affected":[1,1]}`, string(result))
		assert.Equal(t, "500", f.value("SELECT refunded_cents FROM orders WHERE id = 'ORD-2'"))
		for column, want := range map[string]string{
			"request": "R1", "action": "refund", "once_key": "TKT-2", "arguments": refundArgs, "policy_version": "v1",
			"requesters": `["support1"]`, "approvers": `["finance1","finance2"]`,
			"facts": `{"id":"ORD-2","customer":"Sample Garage","total_cents":24000,"refunded_cents":0,"ticket_refunds":0}`,
		} {
			assert.Equal(t, want, f.value("SELECT "+column+" FROM countersign_applied"))
		}
		at, err := time.Parse(time.RFC3339, f.value("SELECT applied_at FROM countersign_applied"))
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), at, time.Minute)

		assert.ErrorIs(t, run(t, f.refund(), e), approvals.ErrAlreadyApplied, "its own row outranks the once key")
		e.Request = "R2"
		assert.ErrorIs(t, run(t, f.refund(), e), approvals.ErrOnceKeyUsed)
		e.Action = "another"
		assert.NoError(t, run(t, f.refund(), e))
	})
}

func TestTwentyAtOnce(t *testing.T) {
	args := backendtest.Inputs(t, refundArgs)
	for name, c := range map[string]struct {
		request func(int) string
		onceKey string
		applied int
		others  error
	}{
		"one request":  {func(int) string { return "R" }, "key", 1, approvals.ErrAlreadyApplied},
		"one once key": {func(i int) string { return fmt.Sprint("R", i) }, "key", 1, approvals.ErrOnceKeyUsed},
		"one row":      {func(i int) string { return fmt.Sprint("R", i) }, "", 20, nil},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, f *fixture) {
				replicas := []*fixture{f, f.replica(), f.replica()} // which race to create the ledger too
				errs := make([]error, 20)
				var runs sync.WaitGroup
				for i := range errs {
					r := replicas[i%len(replicas)]
					runner, e := r.refund(), checking(effect(c.request(i), args), r.fact(orderFact, true))
					e.OnceKey = c.onceKey
					runs.Go(func() { errs[i] = run(t, runner, e) })
				}
				runs.Wait()
				applied := 0
				for _, err := range errs {
					if err == nil {
						applied++
					} else {
						assert.ErrorIs(t, err, c.others)
					}
				}
				assert.Equal(t, c.applied, applied)
				assert.Equal(t, fmt.Sprint(applied), f.count("refunds"))
				assert.Equal(t, fmt.Sprint(applied*500), f.value("SELECT refunded_cents FROM orders WHERE id = 'ORD-2'"))
			})
		})
	}
}

func TestAnyOnceKeyCanBeStored(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		var long strings.Builder
		for range 500 {
			long.WriteString(rand.Text())
		}
		args := backendtest.Inputs(t, refundArgs)
		for i, key := range []string{"a\x00b", "a\x00c", long.String(), onceKey(long.String()).String} {
			first, second := effect(fmt.Sprint("A", i), args), effect(fmt.Sprint("B", i), args)
			first.OnceKey, second.OnceKey = key, key
			assert.NoError(t, run(t, f.refund(), first))
			assert.ErrorIs(t, run(t, f.refund(), second), approvals.ErrOnceKeyUsed)
		}
	})
}

func TestFailureUndoesEverything(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql("CREATE TABLE later (id TEXT REFERENCES tickets (id) DEFERRABLE INITIALLY DEFERRED)")
		e := effect("R1", backendtest.Inputs(t, refundArgs))
		for statement, reason := range map[string]string{
			"UPDATE tickets SET priority = 'never'":   "statement 2",
			"UPDATE tickets SET no_such_column = 1":   "no_such_column",
			"UPDATE tickets SET SET":                  "syntax",
			"INSERT INTO refunds VALUES ('TKT-9', 1)": "constraint",
			"INSERT INTO later VALUES ('TKT-9')":      "constraint",
		} {
			err := run(t, f.exec(insertRefund, statement), e)
			requireFailure(t, err, reason)
			assert.NotContains(t, err.Error(), "crushed", "a row's content")
			assert.NotContains(t, err.Error(), "TKT-9")
			assert.Equal(t, "0", f.count("refunds"))
			assert.Equal(t, "0", f.count("countersign_applied"))
		}
		assert.NoError(t, run(t, f.refund(), e))
	})
}

func TestValuesStayValues(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		runner := f.exec(setPriority)
		for i, c := range []struct{ note, stored string }{
			{`,"note":"'; DROP TABLE tickets; --"`, `'; DROP TABLE tickets; --`},
			{`,"note":"\\' OR 1=1 /* :priority $1 ?"`, `\' OR 1=1 /* :priority $1 ?`},
			{`,"note":9007199254740993`, `9007199254740993`},
			{`,"note":{"b":[1,"<x>"],"a":null}`, `{"a":null,"b":[1,"<x>"]}`},
			{`,"note":["x"]`, `["x"]`},
			{``, `["x"]`},
			{`,"note":""`, ``},
		} {
			args := backendtest.Inputs(t, `{"ticket_id":"TKT-1","priority":"high"`+c.note+`}`)
			require.NoError(t, run(t, runner, effect(fmt.Sprint("R", i), args)))
			assert.Equal(t, c.stored, f.value("SELECT note FROM tickets WHERE id = 'TKT-1'"))
		}
		result, err := runner.Run(t.Context(), effect("R", backendtest.Inputs(t, `{"ticket_id":"' OR ''='","priority":"high"}`)))
		require.NoError(t, err)
		assert.Equal(t, `{"rows_affected":[0]}`, string(result))
	})
}

func TestAppliedWaitsOutAnAttempt(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		other, e := f.replica(), effect("R1", backendtest.Inputs(t, refundArgs))
		require.False(t, other.applied("R1"))
		for _, verdict := range []error{errRefused, nil} {
			finish := hold(t, f.refund(), e)
			answer := make(chan bool)
			go func() {
				applied, err := other.db.Applied(t.Context(), "R1")
				assert.NoError(t, err)
				answer <- applied
			}()
			impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			_, err := f.db.Applied(impatient, "R1")
			cancel()
			require.Error(t, err, "there is no answer yet")

			require.Equal(t, verdict, finish(verdict), "Check's error comes back as it is")
			assert.Equal(t, verdict == nil, <-answer)
		}
		assert.Equal(t, "1", f.count("refunds"))
		assert.Equal(t, "1", f.count("countersign_applied"))
	})
}

const (
	priorityFact = "SELECT priority FROM tickets WHERE id = :ticket_id"
	escalate     = "UPDATE tickets SET priority = 'urgent' WHERE id = 'TKT-1'"
)

// unlessUrgent is a change of priority that policy refuses for an urgent ticket.
func unlessUrgent(f *fixture) approvals.Effect {
	e := checking(effect("R1", backendtest.Inputs(f.t, `{"ticket_id":"TKT-1","priority":"medium"}`)), f.fact(priorityFact, true))
	read := e.Check
	e.Check = func(ctx context.Context) (json.RawMessage, error) {
		ticket, err := read(ctx)
		if strings.Contains(string(ticket), "urgent") {
			return nil, errRefused
		}
		return ticket, err
	}
	return e
}

func TestOutsideWriterWaitsForACheckedWrite(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		finish := hold(t, f.exec(setPriority), unlessUrgent(f))
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		tx, err := f.outside.BeginTx(impatient, nil)
		require.NoError(t, err)
		_, err = tx.ExecContext(impatient, escalate)
		require.Error(t, err, "the fact's row is locked")

		require.NoError(t, finish(nil))
		assert.Equal(t, "medium", f.value("SELECT priority FROM tickets WHERE id = 'TKT-1'"))
	})
}

func TestOutsideWriterThatCameFirstIsSeen(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		runner, e := f.exec(setPriority), unlessUrgent(f)
		require.False(t, f.applied("R1"))
		tx, err := f.outside.Begin()
		require.NoError(t, err)
		_, err = tx.Exec(escalate)
		require.NoError(t, err)

		ended := make(chan error)
		go func() { ended <- run(t, runner, e) }()
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		second := e
		second.Request = "R2"
		_, err = runner.Run(impatient, second)
		requireOpenOutcome(t, err)

		require.NoError(t, tx.Commit())
		assert.Equal(t, errRefused, <-ended)
		assert.Equal(t, "urgent", f.value("SELECT priority FROM tickets WHERE id = 'TKT-1'"))
		assert.Equal(t, "0", f.count("countersign_applied"))
	})
}

func TestOnlyFactsOfTheSameDatabaseShareTheTransaction(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		const claims = "SELECT count(*) AS n FROM countersign_applied"
		own, foreign := f.fact(claims, false), f.replica().fact(claims, false)
		e := effect("R1", backendtest.Inputs(t, refundArgs))
		e.Check = func(ctx context.Context) (json.RawMessage, error) {
			inside, err1 := own.Read(ctx, e.Inputs)
			outside, err2 := foreign.Read(ctx, e.Inputs)
			assert.Equal(t, `{"n":1}`, string(inside))
			assert.Equal(t, `{"n":0}`, string(outside))
			return e.Facts, errors.Join(err1, err2)
		}
		require.NoError(t, run(t, f.refund(), e))
	})
}

func TestLedgerIsMadeAgainIfItVanishes(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		args := backendtest.Inputs(t, refundArgs)
		require.NoError(t, run(t, f.refund(), effect("R1", args)))
		f.sql("DROP TABLE countersign_applied")
		require.NoError(t, run(t, f.refund(), effect("R2", args)))
		assert.True(t, f.applied("R2"))
	})
}

func TestUnsoundLedgerProvesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		e := effect("R1", backendtest.Inputs(t, refundArgs))
		for _, edit := range [][2]string{{" PRIMARY KEY", ""}, {"UNIQUE (action, once_key)", "extra TEXT"}, {"approvers", "renamed"}} {
			f.sql("DROP TABLE IF EXISTS countersign_applied;" + strings.Replace(createLedger, edit[0], edit[1], 1))
			err := run(t, f.replica().refund(), e)
			requireOpenOutcome(t, err)
			assert.ErrorContains(t, err, "countersign_applied")
		}
		assert.Equal(t, "0", f.count("refunds"))
	})
}

func TestCloseLetsAWriteFinish(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		args := backendtest.Inputs(t, refundArgs)
		finish := hold(t, f.refund(), effect("R1", args))
		closed := make(chan error)
		go func() { closed <- f.db.Close() }()
		require.Eventually(t, func() bool { f.db.mu.Lock(); defer f.db.mu.Unlock(); return f.db.closed }, time.Minute, time.Millisecond)
		writers := f.db.writers
		assert.Equal(t, 1, writers.Stats().OpenConnections)

		require.NoError(t, finish(nil))
		require.NoError(t, <-closed)
		assert.Zero(t, writers.Stats().OpenConnections)
		assert.Equal(t, "1", f.count("refunds"))

		require.NoError(t, run(t, f.refund(), effect("R2", args)), "a write that chose this database just before a reload")
		assert.Nil(t, f.db.writers, "it leaves nothing open")
		assert.Equal(t, "2", f.count("refunds"))
	})
}

func BenchmarkWrite(b *testing.B) {
	for name, create := range engines {
		b.Run(name, func(b *testing.B) {
			f := create(b)
			runner, ticket := f.exec(setPriority), f.fact(priorityFact, true)
			args := backendtest.Inputs(b, `{"ticket_id":"TKT-1","priority":"high"}`)
			for b.Loop() {
				require.NoError(b, run(b, runner, checking(effect(rand.Text(), args), ticket)))
			}
		})
	}
}
