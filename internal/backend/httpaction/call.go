package httpaction

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

// A Service is what the calls to one API share. The zero Service has no credentials.
type Service struct {
	// Origin is the scheme and host of its base URL.
	Origin string
	// Audience is whom approval tokens are for. The default is the call's origin.
	Audience   string
	Headers    []Header
	Credential *Credential
	Secrets    backend.Secrets
}

// A Call is one request as the operator wrote it.
type Call struct {
	Service *Service
	Method  string
	Address Address
	Headers []Header // these replace the service's of the same name
	Body    Body
	Timeout time.Duration
	Secrets backend.Secrets
	// FailedWhen, if set, finds a failure that the API reports inside a 2xx answer.
	FailedWhen *Condition
	// Pages is for a read.
	Pages Pages

	// Written is the text that the call came from, with no secret in it.
	Written json.RawMessage
}

// describe adds the host to what was written, since a variable may have chosen it.
func (c *Call) describe(effect string) string {
	return fmt.Sprintf("http %s %s, %s, for %s: %s", c.Method, c.Address.origin, effect, c.audience(), c.Written)
}

// BackEnd names the share that its requests wait in.
func (c *Call) BackEnd() (name string, atOnce int) { return c.Address.origin, backend.CallsAtOnce }

func (c *Call) audience() string { return cmp.Or(c.Service.Audience, c.Address.origin) }

// A request is a call with its values filled in.
type request struct {
	*http.Request
	call    *Call
	body    []byte
	secrets backend.Secrets
}

func (c *Call) fill(ctx context.Context, in approvals.Inputs) (*request, error) {
	r := &request{call: c, secrets: slices.Concat(c.Service.Secrets, c.Secrets)}
	address, err := c.Address.expand(in)
	if err != nil {
		return nil, err
	}
	if c.Body.encode != nil {
		if r.body, err = c.Body.encode(in); err != nil {
			return nil, err
		}
	}
	if r.Request, err = http.NewRequestWithContext(ctx, c.Method, address, bytes.NewReader(r.body)); err != nil {
		return nil, errors.New("the address is not valid") // the error would quote it
	}
	r.Header.Set("User-Agent", "Countersign")
	r.Header.Set("Accept", jsonType)
	if c.Body.contentType != "" {
		r.Header.Set("Content-Type", c.Body.contentType)
	}
	for _, h := range slices.Concat(c.Service.Headers, c.Headers) {
		if err := h.set(r.Header, in); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// authorise adds the service's credential, fetching it if need be.
func (r *request) authorise() error {
	credential := r.call.Service.Credential
	if credential == nil {
		return nil
	}
	g, err := credential.get(r.Context())
	if err == nil {
		r.Header.Set("Authorization", g.header)
		r.secrets = append(r.secrets, g.secrets...)
	}
	return err
}

func failure(format string, args ...any) error {
	return &approvals.Failure{Reason: fmt.Sprintf(format, args...)}
}
