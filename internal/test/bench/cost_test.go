package bench

import (
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

// The bot's CPU follows these counts, which do not depend on the machine. Raise one only
// for a reason that is worth its cost on every approval.
func TestAnApprovalCostsNoMoreCommitsOrBytes(t *testing.T) {
	const (
		count       = 12
		commitsEach = 11
		bytesEach   = 9 << 10 // about 1 KiB of it records what the agent has read
	)
	if rig.OnPostgres {
		t.Skip("it reads the store's file")
	}
	var commits atomic.Int64
	d := newDriverWith(t, 1+count, rig.Options{AroundCommit: func(commit func() error) error { commits.Add(1); return commit() }})
	d.spread = 1 // a channel's first card has a job more, which reads its members
	_, err := d.approve(t.Context(), 0)
	require.NoError(t, err)
	before := commits.Load()

	_, err = d.oneAtATime(t.Context(), count, 0)
	require.NoError(t, err)
	d.Bot.Stop()
	// The division drops the few commits that belong to starting and stopping.
	assert.LessOrEqual(t, (commits.Load()-before)/count, int64(commitsEach))
	assert.LessOrEqual(t, d.storedBytes(t)/(1+count), bytesEach)
}

// storedBytes adds up the records, jobs and log of a bot that is stopped.
func (d *driver) storedBytes(t *testing.T) (total int) {
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(d.Dir, "data", "countersign.db"), ReadOnly: true})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	for _, item := range readBackup(t.Context(), t, s) {
		switch {
		case item.Record != nil:
			total += len(item.Record.Key) + len(item.Record.Value)
		case item.Job != nil:
			total += len(item.Job.Payload)
		case item.Log != nil:
			total += len(item.Log.Hash) + len(item.Log.Data)
		}
	}
	return total
}
