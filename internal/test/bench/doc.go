// Package bench times the built binary over loopback, beside the floor that the
// machine sets. It reports figures and never fails on one; it fails if the work that
// it timed did not happen. The method is in docs/internals/performance.md.
package bench
