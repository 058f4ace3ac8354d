//go:build linux || darwin

package store

import "syscall"

func nearlyFull(path string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(path, &disk) == nil && disk.Blocks > 0 && float64(disk.Bavail)*float64(disk.Bsize) < lowSpace
}
