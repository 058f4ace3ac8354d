package operator

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	// maxAddress is the longest path that a socket's address holds on macOS. Linux takes 107.
	maxAddress = 103
	// maxStoreName leaves room in an address for the way to the socket's folder.
	maxStoreName = 48
)

// Listen offers the operations on a socket beside the bbolt file at storePath. The
// caller must hold that file: it proves that a socket found there is a dead server's.
func Listen(ctx context.Context, storePath string, host func() Host) (*Server, error) {
	path, err := socketPath(storePath)
	if err != nil {
		return nil, err
	}
	if found, err := os.Lstat(path); err == nil && found.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%s already exists and is not a socket; move or remove it", path)
	}
	// A new socket has the umask's mode, so it is made where nobody else can reach it.
	private, err := os.MkdirTemp(filepath.Dir(path), ".socket-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(private) }() // an empty folder does no harm
	fresh := filepath.Join(private, "s")
	listener, err := reach(fresh, func(address string) (net.Listener, error) { return new(net.ListenConfig).Listen(ctx, "unix", address) })
	if err != nil {
		return nil, err
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	if err = os.Chmod(fresh, 0o600); err == nil {
		err = os.Rename(fresh, path)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return serve(placedListener{listener, path}, host), nil
}

// A placedListener removes its socket when it closes.
type placedListener struct {
	net.Listener
	path string
}

func (l placedListener) Close() error {
	_ = os.Remove(l.path) // one that stays is replaced at the next start
	return l.Listener.Close()
}

func dial(ctx context.Context, storePath string) (net.Conn, error) {
	path, err := socketPath(storePath)
	if err != nil {
		return nil, err
	}
	return reach(path, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
}

// socketPath follows links, so that all names of one store lead to one socket.
func socketPath(storePath string) (string, error) {
	path, err := filepath.EvalSymlinks(storePath)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	dir, name := filepath.Split(path)
	if len(name) > maxStoreName {
		name = fmt.Sprintf("countersign-%.8x", sha256.Sum256([]byte(name)))
	}
	return filepath.Join(dir, name+".sock"), err
}

// reach calls use with an address for the socket at path. If path is too long to be
// one, the address leads through a link that lasts for the call.
func reach[T any](path string, use func(address string) (T, error)) (none T, err error) {
	if len(path) <= maxAddress {
		return use(path)
	}
	temp, err := os.MkdirTemp("/tmp", "countersign-") // $TMPDIR may itself be too long
	if err != nil {
		return none, fmt.Errorf("%s is too long for a socket, and no shorter way to it can be made: %w", path, err)
	}
	defer func() { _ = os.RemoveAll(temp) }() // it holds only the link
	link := filepath.Join(temp, "d")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
