// Package client calls a running server's API and gateway, for the command line.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/internal/door/api/wire"
)

const (
	timeout   = time.Minute
	maxAnswer = 128 << 20
)

// A Client holds one token for one server.
type Client struct {
	base string
	http *http.Client
}

// New refuses an address to which the token would travel unencrypted.
func New(address, token string) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return nil, errors.New("the server's address must look like https://countersign.example.com")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return nil, fmt.Errorf("the token would reach %s unencrypted; use https", u.Host)
	}
	if !strings.HasPrefix(token, "cs_") || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("that is not a Countersign token, which is one word that starts with cs_")
	}
	return &Client{strings.TrimRight(address, "/"), &http.Client{
		Transport: bearer(token), Timeout: timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// A bearer adds the token, and turns the server's refusals into errors.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var failure wire.Failure
	if json.Unmarshal(data, &failure) == nil && failure.Error != nil && failure.Error.Code != "" {
		failure.Error.Status = response.StatusCode
		return nil, failure.Error
	}
	kept := *response
	kept.Body = io.NopCloser(bytes.NewReader(data))
	return &kept, err
}

func exchange[T any](ctx context.Context, c *Client, method, path string, body []byte) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if p, refused := errors.AsType[*wire.Problem](err); refused {
		return answer, p
	} else if err != nil {
		return answer, fmt.Errorf("no answer from the server: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || json.UnmarshalRead(io.LimitReader(response.Body, maxAnswer), &answer) != nil {
		return answer, fmt.Errorf("%s answered with status %d, and not as Countersign's API does; check the address", c.base, response.StatusCode)
	}
	return answer, nil
}

// Requests returns a page of the token's requests. list and before may be empty.
func (c *Client) Requests(ctx context.Context, list, before string, limit int) (wire.Requests, error) {
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	for name, value := range map[string]string{"list": list, "before": before} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return exchange[wire.Requests](ctx, c, http.MethodGet, "/v1/requests?"+query.Encode(), nil)
}

// Request returns the request that ref, an ID or the tail of one, names.
func (c *Client) Request(ctx context.Context, ref string) (wire.Request, error) {
	path, err := pathOf(ref)
	if err != nil {
		return wire.Request{}, err
	}
	return exchange[wire.Request](ctx, c, http.MethodGet, path, nil)
}

// Decide returns a [*wire.Problem] if the decision did not count.
func (c *Client) Decide(ctx context.Context, ref string, d wire.Decision) (wire.Ruling, error) {
	path, err := pathOf(ref)
	if err != nil {
		return wire.Ruling{}, err
	}
	body, err := json.Marshal(d)
	if err != nil {
		return wire.Ruling{}, errors.New("the reason is not valid UTF-8")
	}
	return exchange[wire.Ruling](ctx, c, http.MethodPost, path+"/decisions", body)
}

// pathOf refuses what would make the path another one, such as a shell's empty variable.
func pathOf(ref string) (string, error) {
	if strings.Trim(ref, "./") == "" {
		return "", fmt.Errorf("%.40q is not a request's ID", ref)
	}
	return "/v1/requests/" + url.PathEscape(ref), nil
}
