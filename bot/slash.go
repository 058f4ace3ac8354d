package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Socket Mode takes no acknowledgement of 20 KB or more.
	maxInlineAnswer = 16 << 10
	// maxResponses is how often Slack lets a response_url be used.
	maxResponses = 5
)

// slashCommands runs the slash command and answers it privately.
type slashCommands struct {
	w         *Workspace
	store     *store.Store
	approvals *approvals.Service
	directory func() *identity.Directory
	people    *directorySync
	lists     *overviews
	linkPage  func() string
	tokensOn  func() bool // may be nil
}

// A slashCommand is Slack's delivery of one: JSON on a socket, a form over HTTP.
type slashCommand struct {
	App         string `json:"api_app_id"`
	Team        string `json:"team_id"`
	Enterprise  string `json:"enterprise_id"`
	User        string `json:"user_id"`
	Channel     string `json:"channel_id"`
	Command     string `json:"command"`
	Text        string `json:"text"`
	ResponseURL string `json:"response_url"`
}

func (sc *slashCommands) parse(d delivery) (task, error) {
	s := decodeLenient[slashCommand](d.Payload)
	switch {
	case s.Command == "" || !slackID.MatchString(s.User):
		return task{}, errMalformed
	case !sc.w.isOurs(s.App, s.Team, s.Enterprise):
		return task{}, errForeign
	}
	verb, rest := typed.CutVerb(spell.Unformat(sc.w.parseText(message{Text: s.Text}).Text))
	c := invocation{slashCommands: sc, command: s.Command, account: identity.Account(s.User), channel: s.Channel, arrived: d.Arrived}
	c.subject, c.text = cutSubject(verb, rest)
	sub := c.find(strings.ToLower(verb))

	from := sender{c.account, location{Channel: s.Channel}, digestOf(d.Payload)}
	return task{channel: s.Channel, sender: from, isNo: sub.isNo, readsFacts: sub.readsFacts, run: func(ctx context.Context, canRetry bool) error {
		if c.confirm = sc.people.confirmUnlessStranger(canRetry); !sub.confirmsSender {
			if err := sc.people.refreshSender(ctx, c.account); err != nil && canRetry {
				return err
			}
		}
		var locks []store.Lock
		if sub.prepare != nil {
			var err error
			if locks, err = sub.prepare(ctx, c); err != nil {
				return err
			}
		}
		// A delivery that comes again changes nothing, and tells whoever sent it nothing.
		answer := render.Notice("That command has been handled already. " + s.Command + " shows where things stand.")
		err := sc.people.handleFrom(ctx, from, locks, func(tx *store.Tx, treatment strangers.Treatment) (turnedAway bool) {
			answer, turnedAway = sub.carryOut(tx, c, treatment)
			return turnedAway
		})
		if err != nil {
			return err
		}
		return sc.answerCommand(ctx, s, d.inline, answer)
	}}, nil
}

// answerCommand never stores the answer, so it may hold a secret.
func (sc *slashCommands) answerCommand(ctx context.Context, s slashCommand, inline *json.RawMessage, answer []render.Message) error {
	// There is no second chance to give it, so it may outlast the acknowledgement's budget.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*callTimeout)
	defer cancel()
	for _, part := range answer {
		body := commandResponse(part)
		if inline != nil && len(answer) == 1 && len(body) <= maxInlineAnswer {
			*inline = body
		} else if err := sc.w.respond(ctx, s.ResponseURL, body); err != nil {
			sc.w.log.Warn("cannot answer a slash command", "error", err)
			lost := "Your command was handled, but its answer could not be shown. " + s.Command + " shows where things stand."
			job := privateNoticeJob{ID: sc.store.NewID(), Account: identity.Account(s.User), At: location{Channel: s.Channel}, Text: lost}
			return privateNoticeJobs.Submit(ctx, sc.store, store.Lane{Lock: store.Lock("inbox/" + s.Channel), Name: "answers"}, job)
		}
	}
	return nil
}

func commandResponse(m render.Message) []byte {
	body, _ := json.Marshal(struct { // render wrote the blocks, so they are JSON
		Type        string          `json:"response_type"`
		Text        string          `json:"text"`
		Blocks      json.RawMessage `json:"blocks"`
		Replace     bool            `json:"replace_original"`
		Markdown    bool            `json:"mrkdwn"`
		UnfurlLinks bool            `json:"unfurl_links"`
		UnfurlMedia bool            `json:"unfurl_media"`
	}{Type: "ephemeral", Text: m.Text, Blocks: m.Blocks})
	return body
}

// respond posts to a response_url, which needs no token and works where the bot is absent.
func (w *Workspace) respond(ctx context.Context, link string, body []byte) error {
	to, err := url.Parse(link)
	api, _ := url.Parse(w.credentials.APIURL)
	if err != nil || to.Scheme != api.Scheme || to.Host != api.Host && to.Host != "hooks."+api.Host {
		return errors.New("its response_url is not Slack's")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, link, bytes.NewReader(body))
	if err != nil {
		return errors.New("its response_url is malformed")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.http.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the address is as good as a token
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}
