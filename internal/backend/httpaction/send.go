package httpaction

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/memory"
)

// maxAnswer caps a body, once decompressed and before any select.
const maxAnswer = 4 << 20

// transport makes a new HTTP/1 connection for each request, because net/http repeats
// requests unasked in both other cases: one with an Idempotency-Key when a reused
// connection breaks, and any after some HTTP/2 errors. It is used without an http.Client,
// which would follow redirects and quote the URL in its errors.
var transport = func() *http.Transport {
	t := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true,
		Protocols: new(http.Protocols), MaxResponseHeaderBytes: 256 << 10,
		TLSHandshakeTimeout: credentialTimeout,
	}
	t.Protocols.SetHTTP1(true)
	return t
}()

// send makes the request once. An error is [approvals.ErrNotSent] if there never was a
// connection to write it to.
func (r *request) send() (*answer, error) {
	ctx, cancel := context.WithTimeout(r.Context(), r.call.Timeout)
	defer cancel()
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	response, err := transport.RoundTrip(r.WithContext(traced))
	if err != nil {
		cause := r.secrets.Redact(err.Error())
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cause = fmt.Sprintf("no answer within %v", r.call.Timeout)
		} else if errors.Is(err, io.EOF) {
			cause = "the connection was closed with no answer"
		}
		if !connected.Load() {
			return nil, fmt.Errorf("%w: %s: %s", approvals.ErrNotSent, r.URL.Host, cause)
		}
		return nil, fmt.Errorf("%s: %s", r.URL.Host, cause)
	}
	defer response.Body.Close()
	if credential := r.call.Service.Credential; credential != nil && response.StatusCode == http.StatusUnauthorized {
		credential.forget(r.Header.Get("Authorization"))
	}
	a := &answer{host: r.URL.Host, status: response.StatusCode, url: r.URL, header: response.Header, secrets: r.secrets}
	switch body, err := io.ReadAll(memory.Reader(ctx, a.host, io.LimitReader(response.Body, maxAnswer+1))); {
	case errors.Is(err, memory.ErrNoRoom):
		a.unread = fmt.Errorf("the answer of %s was not read in time, because its other large answers took up the memory", a.host)
	case err != nil:
		a.unread = fmt.Errorf("the answer of %s broke off", a.host)
	case len(body) > maxAnswer:
		a.unread = failure("the answer of %s is over %d MiB", a.host, maxAnswer>>20)
	default:
		a.body, a.unread = a.clean(body)
	}
	return a, nil
}
