package sqlaction

import (
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// The driver's allocator rounds a large block up to a power of two, and once it is freed
// keeps one of each size for good. So SQLite gets those straight from the kernel.
const (
	largeBlock  = 256 << 10
	blockHeader = 8 // holds the size
	mapFailed   = ^uintptr(0)
)

var blockMethods = sqlite3.Tsqlite3_mem_methods{
	FxMalloc:  callback(newBlock),
	FxFree:    callback(freeBlock),
	FxRealloc: callback(resizeBlock),
	FxSize:    callback(blockSize),
	FxRoundup: callback(roundBlock),
	FxInit:    callback(startBlocks),
}

// callback gives a top-level function in the form in which the translated C calls it.
func callback[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) } //nolint:gosec // as the driver does

func returnLargeBlocks(tls *libc.TLS) {
	configure(tls, sqlite3.SQLITE_CONFIG_MALLOC, uintptr(unsafe.Pointer(&blockMethods))) //nolint:gosec // a global never moves
}

func startBlocks(*libc.TLS, uintptr) int32     { return sqlite3.SQLITE_OK }
func roundBlock(_ *libc.TLS, size int32) int32 { return (size + 7) &^ 7 }
func blockSize(_ *libc.TLS, p uintptr) int32   { return libc.AtomicLoadPInt32(p - blockHeader) }

func withHeader(size int32) libc.Tsize_t { return libc.Tsize_t(size) + blockHeader } //nolint:gosec // never negative

// blockAt returns the block that follows a header at start, or zero if there is none.
func blockAt(start uintptr, size int32) uintptr {
	if start == 0 || start == mapFailed {
		return 0
	}
	libc.AtomicStorePInt32(start, size)
	return start + blockHeader
}

func newBlock(tls *libc.TLS, size int32) uintptr {
	if size < largeBlock {
		return blockAt(libc.Xmalloc(tls, withHeader(size)), size)
	}
	return blockAt(libc.Xmmap(tls, 0, withHeader(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, -1, 0), size)
}

func freeBlock(tls *libc.TLS, p uintptr) {
	if size := blockSize(tls, p); size < largeBlock {
		libc.Xfree(tls, p-blockHeader)
	} else {
		libc.Xmunmap(tls, p-blockHeader, withHeader(size))
	}
}

func resizeBlock(tls *libc.TLS, p uintptr, size int32) uintptr {
	old := blockSize(tls, p)
	if min(old, size) >= largeBlock { // a copy would take memory that SQLite does not count
		return blockAt(libc.Xmremap(tls, p-blockHeader, withHeader(old), withHeader(size), unix.MREMAP_MAYMOVE, 0), size)
	}
	moved := newBlock(tls, size)
	if moved != 0 {
		libc.Xmemcpy(tls, moved, p, withHeader(min(old, size))-blockHeader)
		freeBlock(tls, p)
	}
	return moved
}
