package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/api/client"
)

const (
	tokenVariable = "COUNTERSIGN_TOKEN"
	urlVariable   = "COUNTERSIGN_URL"
	maxTokenFile  = 4 << 10 // the most bytes that --token-file may hold
)

// A connection finds a running server and a token for it. No flag takes the token itself,
// since other users of a machine can read a command's arguments.
type connection struct {
	url, tokenFile *string
	load           func() (*config.Config, error)
}

func connectionOf(cmd *cobra.Command) connection {
	return connection{
		url:       cmd.Flags().String("url", "", "the server's `ADDRESS` (default $"+urlVariable+", or else listen in the configuration)"),
		tokenFile: cmd.Flags().String("token-file", "", "a `FILE` that holds your token (default: the token in $"+tokenVariable+")"),
		load:      storeConfig(cmd),
	}
}

// wanted reports whether the user means a server, rather than the store.
func (c connection) wanted() bool {
	return cmp.Or(*c.tokenFile, os.Getenv(tokenVariable), *c.url, os.Getenv(urlVariable)) != ""
}

// open says how to get a token if there is none.
func (c connection) open(how string) (*client.Client, error) {
	token := os.Getenv(tokenVariable)
	if *c.tokenFile != "" {
		var err error
		if token, err = readToken(*c.tokenFile); err != nil {
			return nil, fmt.Errorf("cannot read the file given in --token-file: %w", err)
		}
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, fmt.Errorf("this command needs a token, in %s or --token-file; %s", tokenVariable, how)
	}
	address := cmp.Or(*c.url, os.Getenv(urlVariable))
	if address == "" {
		cfg, err := c.load()
		if err != nil {
			return nil, fmt.Errorf("give the server's address in %s or --url, or its configuration in --config (%v)", urlVariable, err) //nolint:errorlint // its problems are not the news
		}
		host, port, _ := net.SplitHostPort(cfg.Listen)
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		address = "http://" + net.JoinHostPort(host, port)
	}
	return client.New(address, token)
}

// readToken leaves the file's name out of its errors, as that may be the token itself.
func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(file, maxTokenFile+1))
	if len(data) > maxTokenFile {
		return "", fmt.Errorf("it is over %d KiB, and should hold only a token", maxTokenFile>>10)
	}
	return string(data), errors.Unwrap(err)
}
