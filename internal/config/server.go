package config

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

func readListen(n *node) string {
	address := cmp.Or(n.text(), "127.0.0.1:8080")
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		n.fail("expected HOST:PORT, such as 127.0.0.1:8080, or :8080 for every interface")
	}
	return address
}

func (l *loader) readStore(n *node) Store {
	n.object("path", "postgres")
	if !n.has("path") && !n.has("postgres") {
		return Store{Path: l.resolve("data/countersign.db")}
	}
	n.oneOf("path", "postgres")
	return Store{Path: n.get("path").path(), Postgres: n.get("postgres").postgresURL()}
}

// postgresURL takes both of PostgreSQL's notations: a URL, or key=value settings.
func (n *node) postgresURL() Secret {
	secret := n.secret()
	scheme, _, isURL := strings.Cut(secret.Reveal(), "://")
	_, err := url.Parse(secret.Reveal())
	switch {
	case secret == "", !isURL && strings.Contains(secret.Reveal(), "="):
	case scheme != "postgres" && scheme != "postgresql", !isURL, err != nil:
		n.fail("expected postgres://USER@HOST/DATABASE, with any punctuation in a password percent-encoded")
		return ""
	}
	return secret
}

// endpoint reads the address of an API, without a slash at its end. It also
// reports whether a token sent there would cross a network unencrypted.
func (n *node) endpoint(fallback string) (address string, exposed bool) {
	address = strings.TrimRight(cmp.Or(n.text(), fallback), "/")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		n.fail("expected an address such as %s, with no password or query in it", fallback)
		return "", false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return address, u.Scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost")
}

// Retention says how long the store keeps what is over. Zero is for ever.
type Retention struct {
	Transcripts time.Duration
	Requests    time.Duration
}

func readRetention(n *node) Retention {
	n.object("transcripts", "requests")
	return Retention{Transcripts: readRetentionPeriod(n.get("transcripts")), Requests: readRetentionPeriod(n.get("requests"))}
}

// readRetentionPeriod refuses 0, which could mean either never or at once, and anything short
// enough to be minutes written for months.
func readRetentionPeriod(n *node) time.Duration {
	if !n.given() || n.text() == "forever" {
		return 0
	}
	keep := n.durationOrZero(0)
	if keep < day && !n.failed {
		n.fail("keep records for at least 1d (m is minutes), or write `forever`")
	}
	return keep
}
