package store

import (
	"context"
	"time"
)

// A backend is a database that can keep the package's promises.
type backend interface {
	// begin takes locks, which are sorted, and then reads no older than the last
	// commit made under them. Without locks it reads one snapshot.
	begin(ctx context.Context, locks []Lock) (transaction, error)

	// survey lists, in order, the backlogs with a job that could be claimed now. It
	// passes over the shares that are full. next is when to ask again unprompted, or zero
	// for never.
	survey(ctx context.Context, now time.Time, full []string) (ready []backlog, next time.Time, err error)

	// claim reserves due jobs that head their lanes, up to room[b] of each backlog.
	claim(ctx context.Context, now time.Time, room map[backlog]int) ([]*Job, error)

	// hold keeps a reservation until unclaim is called, whatever became of the
	// job. It calls lost if another attempt takes the job meanwhile.
	hold(job *Job, lost func()) (unclaim func())

	confirm(ctx context.Context, job *Job) error
	adopt(ctx context.Context, digest string, written time.Time) error
	ready(ctx context.Context) error

	// close may be called more than once.
	close() error
}

type transaction interface {
	gauge

	// get returns nil for a missing record.
	get(table, key string) ([]byte, error)
	scan(table string, r Range) ([]write, error)

	logHead() (LogEntry, error)
	logAfter(seq uint64, limit int) ([]LogEntry, error)

	// export passes on all records and jobs, and check looks for damage that
	// export would not meet.
	export(to sink) error
	check() error

	commit(*changes) error
	// release drops the locks, and rolls back unless committed.
	release()
}

// changes is all that one transaction commits.
type changes struct {
	writes    []write
	jobs      []storedJob
	log       [][]byte
	signals   []string
	finished  *Job
	postponed *Job

	// The commit is refused unless these attempts still hold their jobs.
	fences []*Job
	// anyConfig lets a process commit although its configuration is outdated.
	anyConfig bool
}

// A write with a nil value deletes.
type write struct {
	table, key string
	value      []byte
}

func (c *changes) empty() bool {
	return len(c.writes)+len(c.jobs)+len(c.log)+len(c.signals) == 0 && c.finished == nil && c.postponed == nil
}

// topics lists whom the commit wakes.
func (c *changes) topics() []string {
	if len(c.jobs) > 0 || c.finished != nil || c.postponed != nil {
		return append([]string{jobsTopic}, c.signals...)
	}
	return c.signals
}
