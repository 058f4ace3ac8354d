package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/internal/memory"
)

const (
	pageSize     = 200
	maxPageBytes = 32 << 20 // the largest page of history; a larger one fails the read
)

type historyPage struct {
	OK       bool              `json:"ok"`
	Error    string            `json:"error"`
	Messages []json.RawMessage `json:"messages"`
	Metadata struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// messages yields a thread oldest first, or a channel's top level newest first.
// oldest may be empty. It ends after an error.
func (w *Workspace) messages(ctx context.Context, at location, oldest string, p priority) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		method := "conversations.history"
		form := url.Values{"channel": {at.Channel}, "limit": {strconv.Itoa(pageSize)}, "include_all_metadata": {"true"}}
		if at.Root != "" {
			method = "conversations.replies"
			form.Set("ts", at.Root)
		}
		if oldest != "" {
			form.Set("oldest", oldest)
		}
		for {
			var page historyPage
			err := w.call(ctx, limit{name: method, priority: p}, func() (err error) { page, err = w.readPage(ctx, method, form); return err })
			if err != nil {
				yield(message{}, fmt.Errorf("%s: %w", method, err))
				return
			}
			for _, raw := range page.Messages {
				m := decodeLenient[message](raw)
				if m.TS == at.Root && form.Has("cursor") {
					continue // the root leads every page
				}
				if m.Channel = at.Channel; !yield(m, nil) {
					return
				}
			}
			if page.Metadata.Next == "" { // a short page is not the last
				return
			}
			form.Set("cursor", page.Metadata.Next)
		}
	}
}

// readPage fails as slack-go would, but leaves the messages undecoded.
func (w *Workspace) readPage(ctx context.Context, method string, form url.Values) (page historyPage, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.credentials.APIURL+method, strings.NewReader(form.Encode()))
	if err != nil {
		return page, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := tokenClient{w}.Do(request)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && response.StatusCode == http.StatusTooManyRequests {
		return page, &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode != http.StatusOK {
		return page, slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	ctx, hold := memory.ForAnswer(ctx)
	defer hold.Release()
	if err := json.NewDecoder(memory.Reader(ctx, "slack", io.LimitReader(response.Body, maxPageBytes))).Decode(&page); err != nil {
		return page, err
	}
	if !page.OK {
		return page, slack.SlackErrorResponse{Err: page.Error}
	}
	return page, nil
}

func slackTime(micros int64) string { return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6) }

// justBefore returns a timestamp from which history includes ts.
func justBefore(ts string) string {
	whole, _, _ := strings.Cut(ts, ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64) // at worst, all of history is read
	return strconv.FormatInt(max(seconds-1, 0), 10) + ".000000"
}
