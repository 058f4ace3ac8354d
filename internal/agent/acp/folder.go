package acp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/countersign-dev/countersign/session"
)

const (
	// keepFor is how long a folder outlives its thread's last turn.
	keepFor    = 7 * 24 * time.Hour
	sweepEvery = time.Hour
)

const errNoFolder = session.Fault("Its folder cannot be used; the server's log has the cause.")

// folderName keeps a sweep away from whatever else is in the operator's folder.
var folderName = regexp.MustCompile(`^[0-9A-Z]{26}-[0-9a-f]{8}$`)

// A folder is one thread's. The program is given only the home inside it.
type folder string

func (f folder) home() string { return filepath.Join(string(f), "home") }
func (f folder) work() string { return filepath.Join(f.home(), "work") }
func (f folder) temp() string { return filepath.Join(f.home(), "tmp") }

func (f folder) labelFile() string { return filepath.Join(string(f), "bookmark") }

// label records which bookmark the files in this folder belong to.
func (f folder) label(bookmark []byte) error { return os.WriteFile(f.labelFile(), bookmark, 0o600) }

// holds is false on another replica, whose folder is missing or behind.
func (f folder) holds(bookmark string) bool {
	label, err := os.ReadFile(f.labelFile())
	return err == nil && string(label) == bookmark
}

// renew empties the folder, so nothing that an earlier program left bears on a new session.
func (f folder) renew() error {
	if err := os.RemoveAll(string(f)); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(f.work(), 0o700), os.MkdirAll(f.temp(), 0o700), f.label(nil))
}

// folder names a thread's folder without making it.
func (a *Agent) folder(thread string) (folder, error) {
	root := a.cfg.Dir
	if root == "" {
		root = filepath.Join(os.TempDir(), fmt.Sprint("countersign-acp-", os.Getuid()))
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	// Whoever can write there can plant settings for the program. Anyone could have taken
	// the default's name first, also with a link.
	stat := os.Stat
	if a.cfg.Dir == "" {
		stat = os.Lstat
	}
	info, err := stat(root)
	if err != nil {
		return "", err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Getuid() || !info.IsDir() || info.Mode()&0o022 != 0 {
		return "", fmt.Errorf("%s must be a folder of the server's user that nobody else can write to", root)
	}
	a.sweep(root)
	agent := sha256.Sum256([]byte(a.cfg.Name))
	return folder(filepath.Join(root, fmt.Sprintf("%s-%x", thread, agent[:4]))), nil
}

// sweep removes the folders of threads that have gone quiet. A late reply is then
// answered from the history.
func (a *Agent) sweep(root string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.swept) < sweepEvery {
		return
	}
	a.swept = time.Now()
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		f := folder(filepath.Join(root, entry.Name()))
		if info, missing := os.Stat(f.labelFile()); missing == nil && folderName.MatchString(entry.Name()) && time.Since(info.ModTime()) > keepFor+a.cfg.Idle {
			err = errors.Join(err, os.RemoveAll(string(f)))
		}
	}
	if err != nil {
		a.cfg.Logger.Warn("cannot remove the agent's old folders", "error", err)
	}
}
