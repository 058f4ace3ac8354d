package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeWhole gives path all that fill writes, for its owner alone, or leaves it as it
// was. It replaces only a file that begins with prefix, so a slip cannot cost the store.
func writeWhole(path, prefix string, fill func(*os.File) error) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if err := replaceable(path, prefix); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer func() { _ = dir.Close() }() // it was only read
	draft, err := os.CreateTemp(dir.Name(), ".countersign-*.partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	if err = errors.Join(fill(draft), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return dir.Sync()
}

func replaceable(path, prefix string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name a file", path)
	}
	start, err := readFile(path, func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, int64(len(prefix)))) })
	if err == nil && len(start) > 0 && string(start) != prefix {
		return fmt.Errorf("%s exists and is another kind of file; choose another name", path)
	}
	return err
}

// openInput takes "-" for standard input.
func openInput(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}

// readFile names the file in read's errors.
func readFile[T any](path string, read func(io.Reader) (T, error)) (result T, err error) {
	file, err := openInput(path)
	if err != nil {
		return result, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if result, err = read(file); err != nil {
		err = fmt.Errorf("%s: %w", file.Name(), err)
	}
	return result, err
}
