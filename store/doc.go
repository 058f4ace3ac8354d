// Package store keeps ordered records, durable jobs and one hash-chained log. One
// transaction can change all three. The package knows nothing of requests or sessions.
//
// # Promises
//
// When [Store.Update] returns nil, its changes are on disk. When the store itself fails, the
// changes were committed whole or not at all, and the caller cannot tell which. So every step
// must be safe to repeat.
//
// A transaction names its locks first. Two transactions that share a lock never overlap. A
// write to a record or lane whose lock is not held is refused. A read outside the held locks
// sees committed data, which may change afterwards.
//
// A job runs at least once. The jobs of one [Lane] run one at a time, in the order in which
// they were added. A job that fails is retried with back-off, and delays only its own lane.
// After a crash, jobs are retried in the same way. The exception is a job that was running at
// several crashes in a row: see [Job.SetAside].
//
// Jobs that depend on something which may hang go in a [Share] of their own. Jobs are indexed
// by share and person, so a full share does not slow the search for the next job. Only a few
// jobs start at once, so a backlog does not crowd out the caller's other work.
//
// Log entries are numbered and chained at commit. So the log has no gaps, and is in the order
// of the commits.
//
// [Store.Backup] writes the store as it was at one moment. [Restore] makes a bbolt or
// PostgreSQL store from that. The work in a backup may have been done since, so Restore lets
// the caller change the contents first.
//
// # bbolt
//
// A bbolt file serves one process. Transactions run side by side under their locks, and one
// writer commits all that have queued. It skips a record that is put unchanged.
//
// # PostgreSQL
//
// A PostgreSQL schema serves many processes, called replicas, with the same promises.
// [Migrate] moves a bbolt file into one.
//
// A replica holds each job on a lease of five seconds, and renews it every second. When the
// lease runs out, another replica takes the job over. The first replica may only have been
// paused. If it wakes, its context is cancelled and its commits fail with [ErrSuperseded].
// The store cannot undo what it does elsewhere, but [Job.Confirm] makes that less likely.
//
// A transaction that stalls for two seconds loses its locks and cannot commit. If it stalls
// while it is sending, another replica ends it within one more second. No exchange with the
// database waits longer than five seconds. So calls fail while the database is down, and work
// resumes by itself when it is back.
//
// Replicas agree on one configuration through [Store.Adopt]. A replica with another
// configuration can store jobs with [Queue.Submit], but runs none.
package store
