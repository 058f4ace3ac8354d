//go:build integration

package acp

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const isolated = "COUNTERSIGN_TEST_ISOLATED"

// TestMain moves to a network with nothing but loopback, so that a real agent can reach
// only what a test starts.
func TestMain(m *testing.M) {
	relayIfAsked()
	check := checkIsolation
	if os.Getenv(isolated) == "" {
		check = isolate
	}
	if err := check(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot make a network namespace with loopback only:", err)
		os.Exit(1)
	}
	os.Exit(rig.Main(m))
}

func isolate() error {
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	argv := []string{unshare, "--net"}
	if os.Getuid() != 0 {
		argv = append(argv, "--map-root-user")
	}
	argv = append(argv, "sh", "-c", `PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"`, "sh")
	return syscall.Exec(unshare, slices.Concat(argv, os.Args), append(os.Environ(), isolated+"=1"))
}

func checkIsolation() error {
	links, err := net.Interfaces()
	for _, link := range links {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("%s is up", link.Name)
		}
	}
	return err
}
