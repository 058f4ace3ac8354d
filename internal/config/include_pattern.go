package config

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const wildcards = "*?["

// yamlExtensions are all that a wildcard matches. That leaves out a README and the
// copies that editors and merge tools make, such as a.yaml~ and a.yaml.orig.
var yamlExtensions = []string{".yaml", ".yml", ".json"}

// findIncluded returns the files that one item of include stands for.
func (l *loader) findIncluded(item *node) (paths []string, wildcard bool) {
	text := item.pathText()
	first := strings.IndexAny(text, wildcards)
	if text == "" {
		return nil, false
	} else if first < 0 {
		file := l.resolve(text)
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			item.fail("this is a folder; for the files in it, write %.200q", filepath.Join(item.written, "*.yaml"))
			return nil, false
		}
		return []string{file}, false
	}
	folder, _ := filepath.Split(text[:first])
	p := pattern{l.resolve(folder), filepath.Clean(text[len(folder):])}
	if _, err := path.Match(p.rest, ""); err != nil || strings.Contains(p.rest, "**") {
		item.fail("%.200q is not a pattern; use *, ? or [a-z], and one * for each level of folders, as in teams/*/*.yaml", item.written)
		return nil, true
	}
	found := l.cfg.Inputs.list(p)
	if cause, ok := errors.AsType[*fs.PathError](found.err); ok {
		// Taken for an empty one, a folder that is not mounted would end its actions' open requests.
		item.fail("cannot read the folder %.200q (%v)", l.shown(cause.Path), cause.Err)
	} else if len(found.paths) == 0 {
		item.warn("%.200q matches no YAML file", item.written)
	}
	for _, file := range found.nearMisses {
		item.warn("%.200q is not included, because its ending differs from the pattern's", l.shown(file))
	}
	l.noteWritten(found.written)
	return found.paths, true
}

// A pattern is a path with wildcards. Its folder has none, whatever is in its name.
type pattern struct{ folder, rest string }

// matched is what a pattern found.
type matched struct {
	paths []string // in the order of their names
	// nearMisses would match with .yaml for .yml, or the other way round.
	nearMisses []string
	// written is when one of the folders last changed. Nothing else dates a removal.
	written time.Time
	err     error
}

// search does not use [filepath.Glob], which takes a folder that it cannot read for an
// empty one, and matches hidden files.
func (found *matched) search(p pattern) error {
	part, rest, deeper := strings.Cut(p.rest, string(filepath.Separator))
	folder, err := os.Stat(p.folder)
	if err != nil {
		return err
	}
	if folder.ModTime().After(found.written) {
		found.written = folder.ModTime()
	}
	entries, err := os.ReadDir(p.folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, file := entry.Name(), filepath.Join(p.folder, entry.Name())
		switch {
		case deeper && matches(part, name):
			info, err := os.Stat(file)
			if err == nil && info.IsDir() {
				err = found.search(pattern{file, rest})
			}
			if err != nil {
				return err
			}
		case deeper, !slices.Contains(yamlExtensions, strings.ToLower(filepath.Ext(name))):
		case matches(part, name):
			found.paths = append(found.paths, file)
		case filepath.Ext(name) != ".json" && matches(part, strings.TrimSuffix(name, filepath.Ext(name))+filepath.Ext(part)):
			found.nearMisses = append(found.nearMisses, file)
		}
	}
	return nil
}

// matches leaves out hidden names, as a shell does. Among them are editors' lock files,
// and the folders in which Kubernetes keeps the versions of a ConfigMap.
func matches(part, name string) bool {
	ok, _ := filepath.Match(part, name) // a wrong pattern matches nothing
	return ok && (name[0] != '.' || part[0] == '.')
}
