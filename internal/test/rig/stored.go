package rig

import (
	"bytes"
	"encoding/json"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

// Stored stops the bot, and returns the keys and values of all its records and its whole
// audit log, end to end. Jobs, which go once they have run, are left out.
func (r *Rig) Stored() []byte {
	r.t.Helper()
	return r.export(false)
}

// StoredWithJobs is [Rig.Stored] with the payloads of the jobs that are left.
func (r *Rig) StoredWithJobs() []byte {
	r.t.Helper()
	return r.export(true)
}

func (r *Rig) export(withJobs bool) (all []byte) {
	r.t.Helper()
	s := r.openStore(true)
	defer func() { require.NoError(r.t, s.Close()) }()
	var backup bytes.Buffer
	require.NoError(r.t, s.Backup(r.Context(), &backup))
	for line := range bytes.Lines(backup.Bytes()) {
		var item struct {
			Record struct{ Key, Value []byte }
			Log    store.LogEntry
			Job    json.RawMessage
		}
		if line[0] == '{' {
			require.NoError(r.t, json.Unmarshal(line, &item))
			all = append(all, bytes.Join([][]byte{item.Record.Key, item.Record.Value, item.Log.Hash, item.Log.Data}, nil)...)
		}
		if withJobs {
			all = append(all, item.Job...)
		}
	}
	return all
}
