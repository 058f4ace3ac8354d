package process

import (
	"os"
	"os/exec"
	"path/filepath"
)

// A Version tells one installed copy of a program from another. Compare two with ==.
type Version struct {
	path           string
	size, modified int64
}

// VersionOf looks at the file that [Command] would run now. If there is none, or argv is
// empty, it returns the zero Version.
func VersionOf(argv []string) Version {
	if len(argv) == 0 {
		return Version{}
	}
	path, err := exec.LookPath(argv[0])
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return Version{}
	}
	info, err := os.Stat(path)
	if err != nil {
		return Version{}
	}
	return Version{path, info.Size(), info.ModTime().UnixNano()}
}
