package acp

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// A birth is what a process finds when it starts.
type birth struct {
	Pid  int
	Env  []string
	Dir  string
	Home string
	Args []string
}

// relayIfAsked turns the test binary into the agent's process. It joins its standard
// streams to the test, which plays the agent, and exits when the test hangs up.
func relayIfAsked() {
	address := os.Getenv("RELAY_TO")
	if address == "" {
		return
	}
	if os.Getenv("STUBBORN") != "" {
		signal.Ignore(syscall.SIGTERM)
	}
	if key := os.Getenv("NOISY_KEY"); key != "" {
		fmt.Fprintf(os.Stderr, "my key is %s\n%s%[1]s\n%[3]s\n%s", key, strings.Repeat("x", 995), strings.Repeat("y", 1<<20), strings.Repeat("chatter\n", 5000))
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		os.Exit(2)
	}
	dir, _ := os.Getwd()
	_ = json.NewEncoder(conn).Encode(birth{os.Getpid(), os.Environ(), dir, os.Getenv("HOME"), os.Args[1:]})
	go func() { _, _ = io.Copy(conn, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(3)
}
