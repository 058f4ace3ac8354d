package sqlaction

import (
	"crypto/tls"
	"database/sql"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

type sqliteSource struct {
	file string
	// opened is the file that was there at the first call, or holds nil if there was none.
	opened atomic.Pointer[os.FileInfo]
}

func (s *sqliteSource) open() (writers, readers *sql.DB) {
	info, _ := os.Stat(s.file) // connecting will report the error
	s.opened.Store(&info)
	open := func(options string) *sql.DB {
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(s.file, "/"), RawQuery: options}
		return sql.OpenDB(sqliteConnector{uri.String(), options == sqliteReader})
	}
	return open(sqliteWriter), open(sqliteReader)
}

// outdated ignores a change to the file's contents, which open connections see.
func (s *sqliteSource) outdated() bool {
	opened := s.opened.Load()
	now, _ := os.Stat(s.file)
	return opened != nil && !os.SameFile(*opened, now)
}

type postgresSource struct{ cfg *pgx.ConnConfig }

func (s postgresSource) open() (writers, readers *sql.DB) {
	open := func() *sql.DB {
		pool := sql.OpenDB(postgresConnector{stdlib.GetConnector(*s.cfg)})
		pool.SetConnMaxIdleTime(idleConnection)
		return pool
	}
	return open(), open()
}

// outdated parses the URL again, because that is when pgx reads certificates, the
// password file and the service file.
func (s postgresSource) outdated() bool {
	now, err := postgresConfig(s.cfg.ConnString())
	if err != nil {
		return true
	}
	was := s.cfg
	return postgresTarget(was) != postgresTarget(now) || was.User != now.User || was.Password != now.Password ||
		!reflect.DeepEqual(was.RuntimeParams, now.RuntimeParams) || !sameTLS(was.TLSConfig, now.TLSConfig) ||
		!slices.EqualFunc(was.Fallbacks, now.Fallbacks, func(a, b *pgconn.FallbackConfig) bool { return sameTLS(a.TLSConfig, b.TLSConfig) })
}

func sameTLS(a, b *tls.Config) bool {
	if a == nil || b == nil {
		return a == b
	}
	sameChain := func(a, b tls.Certificate) bool { return reflect.DeepEqual(a.Certificate, b.Certificate) }
	return a.InsecureSkipVerify == b.InsecureSkipVerify && a.RootCAs.Equal(b.RootCAs) && slices.EqualFunc(a.Certificates, b.Certificates, sameChain)
}
