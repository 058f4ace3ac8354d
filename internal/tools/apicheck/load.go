package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// A module is the public packages, as the compiler sees them.
type module struct {
	path   string
	public []*types.Package
	// allowed holds the packages whose types may appear in a signature.
	allowed map[string]bool
}

// A listing is what `go list` says of one package.
type listing struct {
	ImportPath, Name, Export string
	Standard                 bool
	Module                   struct{ Path string }
}

func load(dir string) (*module, error) {
	own, err := list(dir, "./...")
	if err != nil {
		return nil, err
	}
	m := &module{allowed: map[string]bool{}}
	var paths []string
	for _, p := range own {
		if p.Name != "main" && !slices.Contains(strings.Split(p.ImportPath, "/"), "internal") {
			m.path, paths = p.Module.Path, append(paths, p.ImportPath)
		}
	}
	compiled, err := list(dir, append([]string{"-export", "-deps"}, paths...)...)
	if err != nil {
		return nil, err
	}
	exports := map[string]string{}
	for _, p := range compiled {
		exports[p.ImportPath] = p.Export
		m.allowed[p.ImportPath] = p.Standard || slices.Contains(paths, p.ImportPath)
	}
	imports := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range paths {
		p, err := imports.Import(path)
		if err != nil {
			return nil, err
		}
		m.public = append(m.public, p)
	}
	return m, nil
}

func list(dir string, args ...string) (packages []listing, err error) {
	cmd := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Export,Standard,Module"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listing
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}
