package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// maxFile is the largest configuration, people or secret file, in bytes.
const maxFile = 32 << 20

const notUnicode = "this is not UTF-8 or UTF-16 text; save the file as UTF-8"

func (l *loader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.dir, path)
}

// shown is how messages name a file: by the way that the main file was named, if it is near.
func (l *loader) shown(path string) string {
	if relative, err := filepath.Rel(l.dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.Join(filepath.Dir(l.cfg.Path), relative)
	}
	return path
}

func (l *loader) noteWritten(written time.Time) {
	if written.After(l.cfg.Written) {
		l.cfg.Written = written
	}
}

// readFile notes the file as one to watch. Its errors leave out the path.
func (l *loader) readFile(path string) (data []byte, written time.Time, err error) {
	l.cfg.Inputs.note(path)
	data, written, err = readLimited(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
		l.retryLater(func() bool {
			_, _, err := readLimited(path)
			return !errors.As(err, new(*fs.PathError))
		})
	}
	return data, written, err
}

// retryLater notes a read that failed, so that [Inputs.Mended] can try it again.
func (l *loader) retryLater(works func() bool) {
	l.cfg.Inputs.retries = append(l.cfg.Inputs.retries, works)
}

func readLimited(path string) ([]byte, time.Time, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if len(data) > maxFile {
		err = fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	}
	return data, info.ModTime(), err
}
