package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

const maxRequestBytes = 256 << 10

// request is what the visitor did. Each action reads the fields that it needs.
type request struct {
	As      string            `json:"as"`
	Channel string            `json:"channel"`
	Thread  string            `json:"thread"`
	Text    string            `json:"text"`
	TS      string            `json:"ts"`
	Label   string            `json:"label"`
	Value   string            `json:"value"` // of a button, where several have its label
	Minutes int               `json:"minutes"`
	Values  map[string]string `json:"values"` // a modal's inputs, by block_id or label
}

type result struct {
	TS      string              `json:"ts,omitempty"`
	Now     time.Time           `json:"now,omitzero"`
	Warning string              `json:"warning,omitempty"`
	Errors  slacksim.FormErrors `json:"errors,omitempty"`
}

// problem is a failure in words for the visitor.
type problem struct {
	status int
	text   string
}

func (p *problem) Error() string { return p.text }

var (
	errNoSuchPerson  = &problem{http.StatusBadRequest, "That is not one of the sample people."}
	errNoSuchChannel = &problem{http.StatusNotFound, "This person cannot see that channel."}
)

func (p *page) acting(act func(context.Context, request) (result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&req); err != nil {
			writeError(w, &problem{http.StatusBadRequest, "The request is too large or is not JSON."})
			return
		}
		if !p.offers(req.As) {
			writeError(w, errNoSuchPerson)
			return
		}
		res, err := act(r.Context(), req)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, res)
	}
}

func (p *page) sees(req request) bool {
	return slices.ContainsFunc(p.channelsOf(req.As), func(c slacksim.Channel) bool { return c.ID == req.Channel })
}

func (p *page) say(ctx context.Context, req request) (result, error) {
	text := strings.TrimSpace(req.Text)
	switch {
	case !p.sees(req):
		return result{}, errNoSuchChannel
	case text == "":
		return result{}, &problem{http.StatusBadRequest, "Type a message first."}
	case strings.HasPrefix(text, "/"):
		return p.byHand(p.command)(ctx, req)
	}
	m, err := p.sim.Say(ctx, p.post(req, text))
	if errors.Is(err, slacksim.ErrNotAcknowledged) {
		return result{TS: m.TS, Warning: "Your message is posted, but the bot has not acknowledged it yet."}, nil
	}
	return result{TS: m.TS}, err
}

func (p *page) click(ctx context.Context, req request) (result, error) {
	if !p.sees(req) {
		return result{}, errNoSuchChannel
	}
	for _, m := range p.messagesIn(req.Channel, req.As) {
		if m.TS == req.TS && slices.Contains(append(m.Buttons(), m.Menu()...), req.Label) {
			return result{}, p.sim.ClickValue(ctx, req.As, m, req.Label, req.Value)
		}
	}
	return result{}, &problem{http.StatusConflict, "That button is no longer there."}
}

func (p *page) submit(ctx context.Context, req request) (result, error) {
	err := p.sim.Submit(ctx, req.As, req.Values)
	if complaints, ok := errors.AsType[slacksim.FormErrors](err); ok {
		return result{Errors: complaints}, nil
	}
	return result{}, err
}

func (p *page) dismiss(_ context.Context, req request) (result, error) {
	p.sim.CloseModal(req.As)
	return result{}, nil
}

func (p *page) restart(ctx context.Context, _ request) (result, error) {
	if p.opts.Restart == nil {
		return result{}, &problem{http.StatusNotFound, "This demo cannot restart the bot."}
	}
	p.restarting.Lock()
	defer p.restarting.Unlock()
	// Closing the tab halfway must not leave the bot stopped.
	if err := p.opts.Restart(context.WithoutCancel(ctx)); err != nil {
		return result{}, fmt.Errorf("the bot did not restart: %w", err)
	}
	return result{}, nil
}

func writeError(w http.ResponseWriter, err error) {
	p, known := errors.AsType[*problem](err)
	switch {
	case errors.Is(err, slacksim.ErrNotAcknowledged):
		p = &problem{http.StatusBadGateway, "The bot did not acknowledge that. Slack never resends a click, so try again."}
	case !known:
		p = &problem{http.StatusInternalServerError, "Something went wrong: " + err.Error()}
	}
	writeJSON(w, p.status, struct {
		Error string `json:"error"`
	}{p.text})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the browser has gone
}
