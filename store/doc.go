// Package store keeps ordered records, durable jobs and one hash-chained log,
// and changes all three in a single transaction. It knows no domain type.
//
// # Promises
//
// When [Store.Update] returns nil, its changes are on disk. When it returns an
// error of the store's own, they were committed whole or not at all, and the
// caller cannot tell which: every step must be safe to repeat.
//
// A transaction names its locks first. Two transactions that share a lock never
// overlap, and a write to a record or lane whose lock is not held is refused.
// Reads outside the held locks see committed data that may move afterwards.
//
// A job runs at least once. Jobs of one [Lane] run one at a time in the order
// they were added; a job that fails is retried with back-off and holds up only
// its own lane. Recovery after a crash is this same retry, unless the job was running
// at several crashes in a row: see [Job.SetAside]. Jobs that depend on one thing which
// may hang go in a [Share] of their own.
//
// Log entries are numbered and chained at commit, so the log has no gaps and its
// order is the order of commits.
//
// [Store.Backup] writes one moment of either kind of store, and [Restore] makes
// either kind of it. What is in a backup may have happened since, so its owners get
// to change it first.
//
// # Replicas
//
// A bbolt file serves one process. A PostgreSQL schema serves many, with the same
// promises between them, and [Migrate] moves the one into the other.
//
// There an attempt holds its job on a lease of five seconds, which its process
// renews each second; once it runs out, another replica takes the job over. The
// earlier attempt may only have been paused. If it wakes, its context is
// cancelled and its commits fail with [ErrSuperseded], but the store cannot undo
// what it does elsewhere: [Job.Confirm] narrows that gap.
//
// A transaction that stalls for two seconds loses its locks and cannot commit; if
// it stalled in mid-sentence, another replica sees to that within one more.
// No exchange with the database waits longer than five, so calls fail while it is
// away, and all resumes unaided when it is back.
//
// Replicas agree on one configuration through [Store.Adopt]. One that runs any
// other may still store work with [Queue.Submit], but does none.
package store
