package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// memoryMiB reads a line of a process's status. It is zero where the system does not say.
func memoryMiB(process *os.Process, line string) float64 {
	if process == nil {
		return 0
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, rest, _ := strings.Cut(string(status), line+":")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

// cpuShare returns how much of one core a process uses over a span, or -1 where the
// system does not say.
func cpuShare(process *os.Process, span time.Duration) float64 {
	if process == nil || cpuTime(process) == 0 {
		return -1
	}
	before := cpuTime(process)
	time.Sleep(span)
	return (cpuTime(process) - before).Seconds() / max(span, 1).Seconds()
}

func cpuTime(process *os.Process) (total time.Duration) {
	if process == nil {
		return 0
	}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", process.Pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		var ran time.Duration
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
	}
	return total
}
