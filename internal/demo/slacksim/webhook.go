package slacksim

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// webhook delivers over signed HTTP.
type webhook struct {
	secret []byte
	now    func() time.Time
	client *http.Client
	urls   atomic.Pointer[[]string]
	turn   atomic.Uint64
}

func newWebhook(secret string, now func() time.Time) *webhook {
	return &webhook{secret: []byte(secret), now: now, client: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 1024, IdleConnTimeout: time.Minute, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// SetEventsURL sends events and interactions as signed HTTP requests. Several
// URLs act as a load balancer: they take turns, and one that refuses the
// connection is passed over. With none, delivery goes back to Socket Mode.
func (s *Sim) SetEventsURL(urls ...string) {
	s.webhook.urls.Store(new(slices.Clone(urls)))
	// A connection to a bot that has since restarted would lose the next click.
	s.webhook.client.CloseIdleConnections()
}

func (h *webhook) targets() []string {
	if urls := h.urls.Load(); urls != nil {
		return *urls
	}
	return nil
}

func (h *webhook) deliver(ctx context.Context, urls []string, p parcel) ([]byte, error) {
	var response *http.Response
	var err error
	turn := h.turn.Add(1) - 1
	for i := range uint64(len(urls)) {
		response, err = h.post(ctx, urls[(turn+i)%uint64(len(urls))], p)
		// Only a request that never left may go elsewhere without being a retry.
		if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "dial" {
			break
		}
	}
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(response.Body, maxRequestBytes))
		err = errors.Join(err, response.Body.Close())
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, timedOut()
	case err != nil:
		return nil, &missed{reason: "connection_failed", detail: err.Error()}
	case response.StatusCode/100 != 2:
		final := response.Header.Get("X-Slack-No-Retry") == "1"
		return nil, &missed{reason: "http_error", detail: "HTTP " + response.Status, final: final}
	}
	return body, nil
}

func (h *webhook) post(ctx context.Context, target string, p parcel) (*http.Response, error) {
	body, contentType := []byte(p.payload), "application/json"
	switch p.kind {
	case interactiveParcel:
		body, contentType = []byte("payload="+url.QueryEscape(string(body))), "application/x-www-form-urlencoded"
	case commandParcel:
		body, contentType = []byte(asForm(body).Encode()), "application/x-www-form-urlencoded"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	timestamp := strconv.FormatInt(h.now().Unix(), 10)
	mac := hmac.New(sha256.New, h.secret)
	mac.Write([]byte("v0:" + timestamp + ":"))
	mac.Write(body)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("X-Slack-Request-Timestamp", timestamp)
	request.Header.Set("X-Slack-Signature", "v0="+hex.EncodeToString(mac.Sum(nil)))
	if p.retry > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(p.retry))
		request.Header.Set("X-Slack-Retry-Reason", p.reason)
	}
	return h.client.Do(request)
}
