package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// writeWithin replaces the server's write timeout. It covers the longest reading of facts
// and then the longest wait.
const writeWithin = 3*time.Minute + maxTimeout*time.Second

// A call is an HTTP request whose token has been accepted.
type call struct {
	*Server
	w      http.ResponseWriter
	r      *http.Request
	token  credential.Token
	query  url.Values
	began  time.Time
	hold   *memory.Hold  // for its body
	bucket *rate.Limiter // the token's
}

func (s *Server) guard(e endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{Server: s, w: w, r: r, began: s.cfg.Store.Now(), hold: memory.ForKeeping()}
		defer c.hold.Release()
		if err := c.run(e); err != nil {
			s.fail(w, r, err)
		}
	})
}

func (c *call) run(e endpoint) (err error) {
	if err := c.authenticate(); err != nil {
		return err
	}
	perMinute := c.cfg.Settings().CallsPerMinute
	var leave func()
	if c.bucket, leave = c.meters.enter(c.token.ID, perMinute, c.began); leave == nil {
		return rateLimited(perMinute, 1)
	}
	defer leave()
	c.cfg.Refresh(c.r.Context())
	if e.kind == credential.Agent && !c.agent() {
		return problem(http.StatusForbidden, "agent_token_required", "This takes an agent token. A personal token reads and decides.")
	} else if e.kind == credential.Personal && c.agent() {
		return problem(http.StatusForbidden, "personal_token_required", "An agent token never decides. This takes a token that a person obtained for themselves.")
	}
	if c.query, err = url.ParseQuery(c.r.URL.RawQuery); err != nil {
		return badParameter("The query is not well formed.")
	}
	for name, values := range c.query {
		if !slices.Contains(e.query, name) || len(values) > 1 {
			return badParameter("The parameter %.40q is given twice, or is not one of this path's: %q.", name, e.query)
		}
	}
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(writeWithin)) // it fails only on a closed connection
	return e.answer(c)
}

func (c *call) authenticate() error {
	scheme, secret, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || len(c.r.Header.Values("Authorization")) != 1 {
		return problem(http.StatusUnauthorized, "missing_token", "Send one header, Authorization: Bearer TOKEN.")
	}
	return c.cfg.Store.View(c.r.Context(), func(tx *store.Tx) (err error) {
		c.token, err = credential.Authenticate(tx, c.cfg.Directory(), strings.TrimSpace(secret))
		return err
	})
}

func (c *call) agent() bool { return c.token.Kind == credential.Agent }

// valid checks the token again. A call can take minutes, and a revocation does not wait.
func (c *call) valid(tx *store.Tx) error {
	_, err := credential.Check(tx, c.cfg.Directory(), c.token.ID)
	return err
}

func (c *call) view(ctx context.Context, fn func(*store.Tx) error) error {
	return c.cfg.Store.View(ctx, func(tx *store.Tx) error {
		if err := c.valid(tx); err != nil {
			return err
		}
		return fn(tx)
	})
}

func (c *call) outsider() session.Outsider {
	t := c.token
	return session.Outsider{
		ID: t.ID, Name: t.Name, Owner: t.Owner, Actions: t.Actions, Channel: t.Channel,
		PerHour: c.cfg.Settings().ConversationsPerHour, Valid: c.valid,
	}
}

func (c *call) vet(ctx context.Context, deciding bool, accounts ...identity.Account) error {
	for _, account := range accounts {
		if err := c.cfg.Vet(ctx, account, deciding); err != nil {
			return err
		}
	}
	return nil
}
