// Package version says which build of Countersign this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in `make dist` and the Dockerfile.
var release string

// String is the release's name, or else what Go recorded of the module and its commit.
func String() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "dev")
}
