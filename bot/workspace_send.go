package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/render"
)

// An outgoing is a message on its way to one of the chat methods.
type outgoing struct {
	render.Message
	to location
	// Each of these is for the methods that take it.
	tag, replaces, user string
}

// form turns off all that Slack would otherwise make of a message's text.
func (o outgoing) form() url.Values {
	form := url.Values{
		"channel": {o.to.Channel}, "text": {o.Text}, "blocks": {string(o.Blocks)},
		"parse": {"none"}, "mrkdwn": {"false"}, "unfurl_links": {"false"}, "unfurl_media": {"false"},
	}
	for name, value := range map[string]string{"thread_ts": o.to.Root, "ts": o.replaces, "user": o.user} {
		if value != "" {
			form.Set(name, value)
		}
	}
	if o.tag != "" {
		t := tag{Type: o.Type}
		t.Payload.ID = o.tag
		metadata, _ := json.Marshal(t) // strings cannot fail
		form.Set("metadata", string(metadata))
	}
	return form
}

// send calls a chat method and returns the message's timestamp. Its errors are slack-go's,
// but the call is not: that decodes every block which Slack echoes, at several times the
// cost of drawing them, and reports a post as failed over one that it does not know.
func (w *Workspace) send(ctx context.Context, method string, o outgoing) (ts string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.credentials.APIURL+method, strings.NewReader(o.form().Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := tokenClient{w}.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := readBody(io.LimitReader(response.Body, maxDelivery), response.ContentLength)
	if seconds, parseErr := strconv.Atoi(response.Header.Get("Retry-After")); response.StatusCode == http.StatusTooManyRequests && parseErr == nil {
		return "", &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	} else if response.StatusCode != http.StatusOK {
		return "", slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	} else if err != nil {
		return "", err
	}
	switch answer := decodeLenient[chatAnswer](body); {
	case answer.OK:
		return answer.TS, nil
	case answer.Error != "":
		return "", slack.SlackErrorResponse{Err: answer.Error, Needed: answer.Needed}
	}
	return "", fmt.Errorf("the answer to %s is not Slack's", method)
}

type chatAnswer struct {
	OK     bool   `json:"ok"`
	Error  string `json:"error"`
	Needed string `json:"needed"`
	TS     string `json:"ts"`
}
