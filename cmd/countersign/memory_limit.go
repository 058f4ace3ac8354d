package main

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// outsideGo is the memory that the collector cannot see: SQLite's heap and the program file.
const outsideGo = 208 << 20

// fitContainer has the collector work harder near the limit of the process's cgroup,
// unless the admin has chosen a limit.
func fitContainer(limitOf memlimit.Provider) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	// An error means that there is no cgroup, or that it has no limit.
	if limit, err := limitOf(); err == nil && limit > 0 && limit < 1<<62 {
		debug.SetMemoryLimit(max(int64(limit)-outsideGo, int64(limit)/2))
	}
}
