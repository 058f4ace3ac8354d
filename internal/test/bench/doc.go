// Package bench times the built binary over loopback, and measures the best that the machine
// could do for comparison. A slow figure never fails it. It fails only if the work that it timed
// did not happen. The method is in docs/internals/performance.md.
package bench
