package store

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
)

// CheckBackup reads a backup to its end, as [Restore] would, and changes nothing.
func CheckBackup(ctx context.Context, r io.Reader) (BackupInfo, error) {
	return readBackup(ctx, r, &inspector{})
}

// readBackup knows only at the end whether what it gave to can be trusted.
func readBackup(ctx context.Context, r io.Reader, to sink) (BackupInfo, error) {
	b := &backupReader{in: bufio.NewReaderSize(r, 64<<10), sum: sha256.New()}
	header, err := b.header()
	if err != nil {
		return BackupInfo{}, err
	}
	for ctx.Err() == nil {
		want := fmt.Sprintf("%s%x\n", checksumPrefix, b.sum.Sum(nil))
		line, err := b.next()
		if err != nil {
			return BackupInfo{}, err
		}
		if bytes.HasPrefix(line, []byte(checksumPrefix)) {
			return BackupInfo{b.inspect.Contents, header.Taken}, b.end(string(line) == want)
		}
		if err := b.pass(line, to); err != nil {
			return BackupInfo{}, err
		}
	}
	return BackupInfo{}, ctx.Err()
}

type backupReader struct {
	in      *bufio.Reader
	sum     hash.Hash
	line    int
	inspect inspector
	logHead LogEntry
}

func (b *backupReader) next() ([]byte, error) {
	b.line++
	line, err := b.in.ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the backup is cut off at line %d, before its checksum; copy it again, or use another", b.line)
	}
	b.sum.Write(line)
	return line, err
}

// damaged quotes nothing: a backup holds keys and conversations.
func (b *backupReader) damaged() error {
	return fmt.Errorf("the backup is damaged at line %d; copy it again, or use another", b.line)
}

func (b *backupReader) header() (header backupHeader, err error) {
	start, err := b.in.Peek(len(BackupPrefix))
	if err != nil && !errors.Is(err, io.EOF) {
		return header, err
	}
	if err := recognise(string(start)); err != nil {
		return header, err
	}
	line, err := b.next()
	switch layout := strings.TrimPrefix(string(line), BackupPrefix); {
	case err != nil:
		return header, err
	case strings.HasSuffix(layout, "\r\n"):
		return header, errBackupAsText
	case layout != backupLayout+"\n":
		return header, fmt.Errorf("the backup's layout is version %.20q and this program reads version %s; restore it with the Countersign that wrote it, or a newer one",
			strings.TrimSpace(layout), backupLayout)
	}
	if line, err = b.next(); err != nil {
		return header, err
	}
	if json.Unmarshal(line, &header) != nil {
		return header, b.damaged()
	}
	if err := checkFormat(header.Format); err != nil {
		return header, fmt.Errorf("the backup cannot be read: %w", err)
	}
	return header, nil
}

var errBackupAsText = errors.New("the backup's line ends or encoding were changed, as by a text transfer or PowerShell's >; copy it again, byte for byte")

func recognise(start string) error {
	switch {
	case start == "":
		return errors.New("the backup is empty")
	case strings.HasPrefix(BackupPrefix, start):
		return nil
	case strings.HasPrefix(start, "\xef\xbb\xbf"), strings.HasPrefix(start, "\xff\xfe"), strings.HasPrefix(start, "\xfe\xff"):
		return errBackupAsText
	case strings.HasPrefix(start, "\x1f\x8b"):
		return errors.New("the file is compressed with gzip; unpack it first")
	}
	return errors.New("the file is not a backup made by `countersign store backup`")
}

func (b *backupReader) pass(line []byte, to sink) error {
	var item backupItem
	if json.Unmarshal(line, &item, json.RejectUnknownMembers(true)) != nil {
		return b.damaged()
	}
	switch {
	case item.Record != nil:
		if w := (write{item.Record.Table, string(item.Record.Key), item.Record.Value}); b.inspect.addRecord(w) == nil {
			return to.addRecord(w)
		}
	case item.Job != nil:
		if b.inspect.addJob(*item.Job) == nil {
			return to.addJob(*item.Job)
		}
	case item.Log != nil:
		if checkLink(b.logHead, *item.Log, *item.Log) == nil {
			b.logHead = *item.Log
			return errors.Join(b.inspect.addLogEntry(b.logHead), to.addLogEntry(b.logHead))
		}
	}
	return b.damaged()
}

func (b *backupReader) end(matches bool) error {
	if !matches {
		return errors.New("the backup is damaged: it does not match its checksum; copy it again, or use another")
	}
	if _, err := b.in.Peek(1); err == nil {
		return errors.New("the backup is damaged: something follows its checksum")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
