package config

import (
	"maps"
	"os"
	"slices"
)

// Inputs are the files that one load depended on, as it found them. They tell cheaply
// whether another load could end differently. The environment is not among them, since
// a process's own does not change.
type Inputs struct {
	files map[string]os.FileInfo // nil for a file that is not there
	// patterns has what each pattern in include matched.
	patterns map[pattern]matched
	// retries each repeat one read that failed, and report whether it works now. That can
	// change while the file does not: through its owner, its permissions or its mount.
	retries []func() bool
}

// note comes before the file is read, so that a save during the load counts as a change.
func (in *Inputs) note(path string) os.FileInfo {
	if in.files == nil {
		in.files = map[string]os.FileInfo{}
	}
	if _, noted := in.files[path]; !noted {
		in.files[path], _ = os.Stat(path)
	}
	return in.files[path]
}

// list notes each file that p matches, so that one which is new is watched while it is written.
func (in *Inputs) list(p pattern) matched {
	if in.patterns == nil {
		in.patterns = map[pattern]matched{}
	}
	found, listed := in.patterns[p]
	if !listed {
		found.err = found.search(p)
		in.patterns[p] = found
	}
	for _, path := range found.paths {
		in.note(path)
	}
	return found
}

// Now returns the same inputs as they are now.
func (in Inputs) Now() Inputs {
	now := Inputs{retries: in.retries}
	for path := range in.files {
		now.note(path)
	}
	for p := range in.patterns {
		now.list(p)
	}
	return now
}

// Same reports whether no file has changed, come or gone between in and other.
func (in Inputs) Same(other Inputs) bool {
	return maps.EqualFunc(in.patterns, other.patterns, func(a, b matched) bool {
		return slices.Equal(a.paths, b.paths) && (a.err == nil) == (b.err == nil)
	}) && maps.EqualFunc(in.files, other.files, func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	})
}

// Mended reports whether something that the load could not read can be read now.
func (in Inputs) Mended() bool {
	return slices.ContainsFunc(in.retries, func(works func() bool) bool { return works() })
}

// A LoadError is why [Load] failed, with all that could change that.
type LoadError struct {
	Err    error
	Inputs Inputs
}

func (e *LoadError) Error() string { return e.Err.Error() }

func (e *LoadError) Unwrap() error { return e.Err }
