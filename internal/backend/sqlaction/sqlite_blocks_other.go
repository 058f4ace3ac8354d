//go:build !linux

package sqlaction

import "modernc.org/libc"

// returnLargeBlocks leaves the driver's allocator in place.
func returnLargeBlocks(*libc.TLS) {}
