package httpaction

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/countersign-dev/countersign/internal/backend"
)

const (
	credentialTimeout = 30 * time.Second // how long fetching a service's token may take

	// unstatedLife is how long a token is kept if its source does not say.
	unstatedLife = 5 * time.Minute
)

// A Credential fills the Authorization header. It is safe for concurrent use.
type Credential struct {
	fetch    func(context.Context) (*grant, error) // nil if the grant never changes
	held     atomic.Pointer[grant]
	fetching singleflight.Group
}

type grant struct {
	header  string
	secrets backend.Secrets
	renewAt time.Time
}

// Bearer is a token that never changes.
func Bearer(token string) *Credential {
	return fixed(&grant{header: "Bearer " + token, secrets: backend.Secrets{token}})
}

var filler = regexp.MustCompile(`^(.{0,5}|x-oauth-basic|api_token)$`)

// Basic is a user's name and password. Some APIs take their key as the name, with a
// password that is a mere filler. Any other name is left in answers, where it may matter.
func Basic(user, password string) *Credential {
	pair := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	g := &grant{header: "Basic " + pair, secrets: backend.Secrets{pair, password}}
	if filler.MatchString(password) {
		g.secrets = append(g.secrets, user)
	}
	return fixed(g)
}

func fixed(g *grant) *Credential {
	c := &Credential{}
	c.held.Store(g)
	return c
}

// issued returns a grant that is renewed with a fifth of its life left.
func issued(token string, life time.Duration) (*grant, error) {
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("what it gave is not one token")
	}
	return &grant{"Bearer " + token, backend.Secrets{token}, time.Now().Add(life / 5 * 4)}, nil
}

func (c *Credential) renews() bool { return c != nil && c.fetch != nil }

// get makes callers who find no fresh grant share one fetch.
func (c *Credential) get(ctx context.Context) (*grant, error) {
	if g := c.held.Load(); !c.renews() || g != nil && time.Now().Before(g.renewAt) {
		return g, nil
	}
	fetched := c.fetching.DoChan("", func() (any, error) {
		if g := c.held.Load(); g != nil && time.Now().Before(g.renewAt) {
			return g, nil
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), credentialTimeout)
		defer cancel()
		g, err := c.fetch(ctx)
		c.held.Store(g)
		return g, err
	})
	select {
	case result := <-fetched:
		return result.Val.(*grant), result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for a token: %w", ctx.Err())
	}
}

// forget drops a token that the service has refused, unless it has been replaced already.
func (c *Credential) forget(header string) {
	if g := c.held.Load(); c.renews() && g != nil && g.header == header {
		c.held.CompareAndSwap(g, nil)
	}
}
