package store

import "os"

// keepPrivate takes back what a copy or an unpacked archive gave to others. The file
// holds conversations and signing keys.
func (s *Store) keepPrivate(path string) {
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return
	}
	if err := os.Chmod(path, info.Mode().Perm()&0o700); err != nil {
		s.log.Error("other users have access to the store, and that cannot be changed", "error", err)
	} else {
		s.log.Warn("other users had access to the store; now only its owner has", "path", path, "was", info.Mode().String())
	}
}
