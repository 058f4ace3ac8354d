package store

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
)

// A backup is text: BackupPrefix and the version of this layout, a backupHeader, one
// backupItem a line, and last the SHA-256 of all that came before.
const (
	// BackupPrefix is how every backup begins.
	BackupPrefix = "countersign backup "

	backupLayout   = "1"
	checksumPrefix = "sha256 "
)

type backupHeader struct {
	Format uint64    `json:"format"`
	Taken  time.Time `json:"taken"`
}

// A backupItem has one field set.
type backupItem struct {
	Record *backupRecord `json:"record,omitzero"`
	Job    *storedJob    `json:"job,omitzero"`
	Log    *LogEntry     `json:"log,omitzero"`
}

type backupRecord struct {
	Table string `json:"table"`
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// BackupInfo describes a backup.
type BackupInfo struct {
	Contents
	// Taken is when it began. All that was committed by then is in it.
	Taken time.Time
}

// Backup writes the store as it stood at one moment, in a form that [Restore] takes to
// either kind of store. It fails rather than copy damage.
//
// Commits go on meanwhile, but one that must enlarge a bbolt file's memory map waits
// until w has taken the records, so w should not stall.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	sum, buffer := sha256.New(), bufio.NewWriterSize(w, 64<<10)
	b := &backupWriter{out: io.MultiWriter(buffer, sum)}
	if _, err := io.WriteString(b.out, BackupPrefix+backupLayout+"\n"); err != nil {
		return err
	}
	if err := writeLine(b.out, backupHeader{formatVersion, s.Now()}); err != nil {
		return err
	}
	if err := s.export(ctx, b); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(buffer, "%s%x\n", checksumPrefix, sum.Sum(nil)); err != nil {
		return err
	}
	return buffer.Flush()
}

type backupWriter struct {
	out     io.Writer
	inspect inspector
}

func (b *backupWriter) addRecord(w write) error {
	if err := b.inspect.addRecord(w); err != nil {
		return err
	}
	return writeLine(b.out, backupItem{Record: &backupRecord{w.table, []byte(w.key), w.value}})
}

func (b *backupWriter) addJob(job storedJob) error {
	if err := b.inspect.addJob(job); err != nil {
		return err
	}
	return writeLine(b.out, backupItem{Job: &job})
}

func (b *backupWriter) addLogEntry(entry LogEntry) error {
	return writeLine(b.out, backupItem{Log: &entry})
}

func writeLine[T any](w io.Writer, v T) error {
	line, err := json.Marshal(v)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
