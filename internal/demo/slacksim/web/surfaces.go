package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
)

// longestJump bounds one move of the clock.
const longestJump = 7 * 24 * time.Hour

var errOnlyPosts = &problem{http.StatusBadRequest, "A service only posts alerts in channels. Act as a person for that."}

func (p *page) service(account string) (slacksim.Bot, bool) {
	bots := p.sim.Config().Bots
	if i := slices.IndexFunc(bots, func(b slacksim.Bot) bool { return b.ID == account }); i >= 0 {
		return bots[i], true
	}
	return slacksim.Bot{}, false
}

// byHand refuses a service what takes a person.
func (p *page) byHand(act func(context.Context, request) (result, error)) func(context.Context, request) (result, error) {
	return func(ctx context.Context, req request) (result, error) {
		if _, is := p.service(req.As); is {
			return result{}, errOnlyPosts
		}
		return act(ctx, req)
	}
}

// post is what the visitor typed, as Slack would carry it. A service's first line is a title.
func (p *page) post(req request, text string) slacksim.Post {
	post := slacksim.Post{User: req.As, Channel: req.Channel, Text: toWire(text, p.handles)}
	if bot, is := p.service(req.As); is {
		title, body, _ := strings.Cut(text, "\n")
		post = slacksim.Alert(bot, req.Channel, title, body)
	}
	post.Thread = req.Thread
	return post
}

func (p *page) command(ctx context.Context, req request) (result, error) {
	if req.Thread != "" {
		return result{}, &problem{http.StatusBadRequest, "Slack allows no app's slash command in a thread. Type it in the channel."}
	}
	err := p.sim.Command(ctx, req.As, req.Channel, toWire(strings.TrimSpace(req.Text), p.handles))
	if errors.Is(err, slacksim.ErrUnknownCommand) {
		return result{}, &problem{http.StatusBadRequest, err.Error() + ". Try " + strings.Join(p.sim.Config().Commands, " or ") + "."}
	}
	return result{}, err
}

func (p *page) openHome(ctx context.Context, req request) (result, error) {
	return result{}, p.sim.OpenApp(ctx, req.As, "home")
}

func (p *page) clickHome(ctx context.Context, req request) (result, error) {
	home, _ := p.sim.Home(req.As)
	return result{}, p.sim.ClickHome(ctx, req.As, home, req.Label, req.Value)
}

func (p *page) clickModal(ctx context.Context, req request) (result, error) {
	modal, _ := p.sim.Modal(req.As)
	return result{}, p.sim.ClickModal(ctx, req.As, modal, req.Label)
}

func (p *page) advance(_ context.Context, req request) (result, error) {
	switch {
	case p.opts.Advance == nil:
		return result{}, &problem{http.StatusNotFound, "This demo cannot move its clock."}
	case req.Minutes < 1 || req.Minutes > int(longestJump.Minutes()):
		return result{}, &problem{http.StatusBadRequest, "The clock moves forward, by a minute to a week at a time."}
	}
	p.opts.Advance(time.Duration(req.Minutes) * time.Minute)
	return result{Now: p.sim.Config().Now()}, nil
}
