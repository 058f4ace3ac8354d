package sqlaction

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// errURL quotes nothing: in a malformed URL there is no telling which part is the password.
var errURL = errors.New("this is not a valid PostgreSQL URL; write postgres://user:password@host:5432/database, with any of @ / ? # % in the password percent-encoded")

func parseURL(text string) (*pgx.ConnConfig, error) {
	if strings.TrimSpace(text) == "" { // pgx would fall back on a local server
		return nil, errURL
	}
	cfg, err := pgx.ParseConfig(text)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the PostgreSQL URL names cannot be read; correct its path: %w", file)
	}
	if err != nil {
		return nil, errURL
	}
	// A stray @ means that the end of a password was taken for something else.
	parts := slices.AppendSeq([]string{cfg.Host, cfg.Database}, maps.Keys(cfg.RuntimeParams))
	if strings.Contains(strings.Join(parts, ""), "@") {
		return nil, errURL
	}
	return cfg, nil
}

var searchPathOption = regexp.MustCompile(`search[_-]path=((?:\\.|\S)*)`)

// postgresTarget holds what decides which tables a statement reaches.
func postgresTarget(cfg *pgx.ConnConfig) string {
	address := func(host string, port uint16) string {
		return net.JoinHostPort(strings.ReplaceAll(host, "/", "%2F"), strconv.Itoa(int(port)))
	}
	hosts := []string{address(cfg.Host, cfg.Port)}
	for _, f := range cfg.Fallbacks {
		hosts = append(hosts, address(f.Host, f.Port))
	}
	target := "postgres://" + strings.Join(slices.Compact(hosts), ",") + "/" + url.PathEscape(cmp.Or(cfg.Database, cfg.User))

	var option string
	for _, found := range searchPathOption.FindAllStringSubmatch(cfg.RuntimeParams["options"], -1) {
		option = found[1]
	}
	if path := cmp.Or(cfg.RuntimeParams["search_path"], option); path != "" {
		target += "?search_path=" + url.QueryEscape(path)
	}
	return target
}
