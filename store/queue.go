package store

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Queue is a named kind of job with a payload of type T, stored as JSON.
type Queue[T any] string

// A Lane orders jobs of any kind. Adding to it takes its lock, which is what
// gives "the order they were added" a meaning.
type Lane struct {
	Lock Lock
	Name string
}

// Add puts a job at the end of lane.
func (q Queue[T]) Add(tx *Tx, lane Lane, payload T) {
	name := lane.key()
	if tx.holds(lane.Lock, "lane "+lane.Name) && tx.fits("lane", name) {
		q.add(tx, name, tx.now, payload)
	}
}

// Submit commits one job at the end of lane and nothing else. Storing a job
// decides nothing, so it succeeds even where [Store.Update] would return
// [ErrOutdated]: a replica with the current configuration runs it.
func (q Queue[T]) Submit(ctx context.Context, s *Store, lane Lane, payload T) error {
	return s.Update(ctx, []Lock{lane.Lock}, func(tx *Tx) error {
		q.Add(tx, lane, payload)
		tx.changes.anyConfig = true
		return nil
	})
}

// At adds a job that waits for no other and runs once due has come.
func (q Queue[T]) At(tx *Tx, due time.Time, payload T) {
	if tx.writable("queue " + string(q)) {
		q.add(tx, "", due, payload)
	}
}

func (q Queue[T]) add(tx *Tx, lane string, due time.Time, payload T) {
	tx.changes.jobs = append(tx.changes.jobs, storedJob{Kind: backlog(q), Lane: lane, Due: due, Payload: encode(tx, payload)})
}

// Handle sets the function that runs this queue's jobs, at most limit at once of
// those that are in no [Share]. It must be called before [Store.Run].
//
// A job whose handler returns nil is finished. Any other is retried for as long
// as it fails, so a handler should watch [Job.Failures] and tell someone.
//
// The handler's context ends when it returns, and ties every [Store.Update] made
// with it to this attempt: see [ErrSuperseded]. [context.WithoutCancel] keeps
// that tie. To commit regardless, use a context not derived from the handler's.
func (q Queue[T]) Handle(s *Store, limit int, handler func(context.Context, *Job, T) error) {
	s.workers[string(q)] = &worker{limit: limit, run: func(ctx context.Context, job *Job) error {
		var payload T
		if err := json.Unmarshal(job.stored.Payload, &payload); err != nil {
			return fmt.Errorf("damaged payload: %w", err)
		}
		return handler(ctx, job, payload)
	}}
}

type storedJob struct {
	Kind     backlog        `json:"kind"`
	Lane     string         `json:"lane,omitempty"`
	Due      time.Time      `json:"due"`
	Failures int            `json:"failures,omitzero"`
	Payload  jsontext.Value `json:"payload"`
}

// RetryIn is returned by a handler that was told when to come back. It does not
// count as a failure.
func RetryIn(wait time.Duration, cause error) error { return &retryError{wait, cause} }

type retryError struct {
	wait  time.Duration
	cause error
}

func (e *retryError) Error() string { return fmt.Sprint(e.cause) }
func (e *retryError) Unwrap() error { return e.cause }
