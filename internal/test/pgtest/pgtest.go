// Package pgtest runs a private PostgreSQL server for tests.
//
// The server has its own temporary folder, a free loopback port and a random
// password. It is removed when the test binary exits, panics or is killed. Tests
// that use it carry the build tag "integration", and fail if PostgreSQL is not
// installed.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Mode is a way to shut the server down.
type Mode string

const (
	// Fast ends every session and stops cleanly.
	Fast Mode = "fast"
	// Immediate is a crash: the next start recovers from the write-ahead log.
	Immediate Mode = "immediate"
)

// A Server is one PostgreSQL cluster.
type Server struct {
	programs programs
	dir      string
	address  *net.TCPAddr
	password string
	reap     func() error
}

var shared = sync.OnceValues(Start)

// Shared returns the test binary's common server, which is removed when the
// binary exits. A test that halts or restarts a server should [Start] its own.
func Shared(t testing.TB) *Server {
	t.Helper()
	s, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Start creates a cluster and returns once it accepts connections.
func Start() (*Server, error) {
	s := &Server{password: rand.Text()}
	var err error
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return nil, err
	}
	if s.reap, err = s.programs.startReaper(s.dir); err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) create() (err error) {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	if err := s.programs.own(s.dir, passwordFile); err != nil {
		return err
	}
	err = s.programs.run(s.dir, "initdb", "--pgdata=data", "--username=postgres", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	// Another process may take the port between our look and the server's bind.
	for range 3 {
		if s.address, err = freeAddress(); err != nil {
			return err
		}
		if err = s.Resume(); err == nil {
			break
		}
	}
	return err
}

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

// Stop ends the server for good and removes its files.
func (s *Server) Stop() error { return s.reap() }

// Halt shuts the server down and keeps its data for [Server.Resume].
func (s *Server) Halt(mode Mode) error {
	return s.programs.run(s.dir, "pg_ctl", "stop", "--pgdata=data", "--wait", "--mode="+string(mode))
}

// Fsync makes servers wait for the disk, which only a benchmark needs. Without it a commit
// still survives a crash of the server, and a busy disk cannot stall a test past a lease.
var Fsync bool

// Resume starts a halted server at its old address.
func (s *Server) Resume() error {
	options := fmt.Sprintf("-c listen_addresses=%s -c port=%d -c unix_socket_directories= -c max_connections=300 -c fsync=%t", s.address.IP, s.address.Port, Fsync)
	err := s.programs.run(s.dir, "pg_ctl", "start", "--pgdata=data", "--wait", "--log=log", "--options="+options)
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // there may be none
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

// Restart halts the server and resumes it.
func (s *Server) Restart(mode Mode) error {
	if err := s.Halt(mode); err != nil {
		return err
	}
	return s.Resume()
}

// NewDatabase returns the URL of an empty database that lasts as long as t. The
// URL has a query, so more parameters follow an "&".
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.exec("DROP DATABASE " + name + " WITH (FORCE)") // only saves space, and the server may be down
	})
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@%s/%s?sslmode=disable", s.password, s.address, database)
}

func (s *Server) exec(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}
