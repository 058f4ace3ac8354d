package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// stamp dates every file, so that an archive does not depend on when it was made.
var stamp = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name string
	mode int64
	data []byte
}

func (r *release) platformFiles(platform string) ([]file, error) {
	path, err := r.build(platform)
	if err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(path)
	files := []file{{"countersign", 0o755, binary}}
	if strings.HasPrefix(platform, "linux/") {
		files = append(files, file{"countersign.service", 0o644, unit})
	}
	return files, err
}

func (r *release) commonFiles() (files []file, err error) {
	for _, name := range []string{"LICENSE", "README.md"} {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, data})
	}
	program, err := r.build(host)
	if err != nil {
		return nil, err
	}
	for shell, name := range map[string]string{"bash": "countersign.bash", "fish": "countersign.fish", "zsh": "_countersign"} {
		script, err := exec.Command(program, "completion", shell).Output()
		if err != nil {
			return nil, fmt.Errorf("completions for %s: %w", shell, err)
		}
		files = append(files, file{"completions/" + name, 0o644, script})
	}
	return files, nil
}

// archive packs files into one folder of a .tar.gz. The tar of macOS and GNU's would
// not agree on the bytes.
func archive(folder string, files []file) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipped)
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b file) int { return strings.Compare(a.name, b.name) }) {
		if err := w.WriteHeader(&tar.Header{Name: folder + "/" + f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: stamp}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), zipped.Close())
	return packed.Bytes(), err
}
