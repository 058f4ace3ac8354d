package rig

import (
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// ClosedPort returns a loopback address that refuses connections until listen is called.
// It is bound meanwhile, so no other test can be given it.
func ClosedPort(t testing.TB) (address string, listen func() net.Listener) {
	t.Helper()
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	socket := os.NewFile(uintptr(fd), "closed port")
	t.Cleanup(func() { _ = socket.Close() }) // listen may have closed it
	require.NoError(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(fd)
	require.NoError(t, err)

	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port), func() net.Listener {
		require.NoError(t, syscall.Listen(fd, syscall.SOMAXCONN))
		listener, err := net.FileListener(socket)
		require.NoError(t, err)
		require.NoError(t, socket.Close())
		return listener
	}
}
