//go:build !linux && !darwin

package store

// nearlyFull cannot tell here, so the first commit to fail does.
func nearlyFull(string) bool { return false }
