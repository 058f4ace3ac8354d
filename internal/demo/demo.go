// Package demo runs the real bot against the Slack stand-in, behind a browser page.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/demo/slacksim/web"
)

// Options are the demo's flags, and where it prints.
type Options struct {
	Listen   string
	Data     string // a temporary folder if empty
	Config   string // the helpdesk if empty
	Out, Log io.Writer
}

// Run serves the demo until ctx ends.
func Run(ctx context.Context, opts Options) (err error) {
	listener, err := listenOnLoopback(opts.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // serving has usually closed it
	kept := opts.Data != ""
	if !kept {
		if opts.Data, err = os.MkdirTemp("", "countersign-demo-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(opts.Data)) }()
	}
	sample := opts.Config == ""
	if sample {
		if opts.Config, err = installSample(opts.Data); err != nil {
			return err
		}
	}
	cfg, err := config.Load(opts.Config, config.Options{Simulated: true})
	if err != nil {
		return err
	}

	workspace, people := populate(cfg)
	clock := &clocktest.Clock{}
	workspace.Now = clock.Now
	sim := slacksim.New(workspace)
	defer sim.Close()
	apiURL, err := sim.Listen()
	if err != nil {
		return err
	}
	bot := &runner{
		sim:   sim,
		clock: clock,
		log:   slog.New(slog.NewTextHandler(opts.Log, &slog.HandlerOptions{Level: slog.LevelWarn})),
		load:  func() (*config.Config, error) { return loadAgainst(sim, apiURL, opts) },
	}
	if err := bot.restart(ctx); err != nil {
		return errors.Join(err, bot.stop())
	}
	defer func() { err = errors.Join(err, bot.stop()) }()

	page := web.Options{People: people, Restart: bot.restart, Advance: clock.Advance, Suggestions: suggestionsFor(cfg), NoModel: hasNoModel(cfg)}
	note := "Its databases and its model are the real ones; only Slack and the store are stand-ins."
	if sample {
		page.FirstApproval, page.Suggestions, page.Tables = &firstApproval, sampleTour(cfg), sampleTables(opts.Data)
		note = "Edit it while the demo runs, and it reloads."
	}
	if kept {
		note += "\nThe data outlasts this run, but the conversations do not, so decide your open requests before you stop."
	}
	_, _ = fmt.Fprintf(opts.Out, "Countersign's demo is at http://%s/\nIt runs %s. %s\nCtrl-C stops it.\n", listener.Addr(), opts.Config, note)

	server := &http.Server{Handler: web.New(sim, page), ReadHeaderTimeout: 5 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// listenOnLoopback refuses any other address: whoever reaches the page can act as anyone.
func listenOnLoopback(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil || host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("--listen %s: the demo has no sign-in, so it needs a loopback address such as 127.0.0.1:8080", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --listen", err)
	}
	return listener, nil
}

// loadAgainst reads the configuration and turns it away from the real Slack and store.
func loadAgainst(sim *slacksim.Sim, apiURL string, opts Options) (*config.Config, error) {
	cfg, err := config.Load(opts.Config, config.Options{Simulated: true})
	if err != nil {
		return nil, err
	}
	cfg.Listen = "127.0.0.1:0"
	cfg.Store = config.Store{Path: filepath.Join(opts.Data, "data", "countersign.db")}
	cfg.Slack.APIURL, cfg.Slack.SocketMode, cfg.Slack.SigningSecret = apiURL, true, ""
	cfg.Slack.CatchUp = 0 // a kept store knows threads that this run's stand-in never had
	cfg.Slack.BotToken, cfg.Slack.AppToken = config.Secret(sim.Config().BotToken), config.Secret(sim.Config().AppToken)
	return cfg, nil
}
