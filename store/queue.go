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
	if tx.holds(lane.Lock, "lane "+lane.Name) {
		q.add(tx, string(lane.Lock)+"/"+lane.Name, tx.now, payload)
	}
}

// At adds a job that waits for no other and runs once due has come.
func (q Queue[T]) At(tx *Tx, due time.Time, payload T) {
	if tx.writable("queue " + string(q)) {
		q.add(tx, "", due, payload)
	}
}

func (q Queue[T]) add(tx *Tx, lane string, due time.Time, payload T) {
	tx.changes.jobs = append(tx.changes.jobs, storedJob{Kind: string(q), Lane: lane, Due: due, Payload: encode(tx, payload)})
}

// Handle sets the function that runs this queue's jobs, at most limit at once.
// It must be called before [Store.Run].
//
// A job whose handler returns nil is finished. Any other is retried for as long
// as it fails, so a handler should watch [Job.Failures] and tell someone.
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
	Kind     string         `json:"kind"`
	Lane     string         `json:"lane,omitempty"`
	Due      time.Time      `json:"due"`
	Failures int            `json:"failures,omitzero"`
	Payload  jsontext.Value `json:"payload"`
}

// A Job is one attempt at a stored job.
type Job struct {
	id       uint64
	stored   storedJob
	rerun    bool
	finished bool
}

// Failures counts the earlier attempts that returned an error.
func (j *Job) Failures() int { return j.stored.Failures }

// Rerun reports whether an earlier attempt may have started. False is certain.
func (j *Job) Rerun() bool { return j.rerun }

// Finish removes the job in the same commit as the rest of tx.
func (j *Job) Finish(tx *Tx) {
	if tx.writable("a job") {
		tx.changes.finished = j
	}
}

// RetryIn is returned by a handler that was told when to come back. It does not
// count as a failure.
func RetryIn(wait time.Duration, cause error) error { return &retryError{wait, cause} }

type retryError struct {
	wait  time.Duration
	cause error
}

func (e *retryError) Error() string { return e.cause.Error() }
func (e *retryError) Unwrap() error { return e.cause }
