package main

import (
	"errors"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

func manifestCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "manifest", Short: "Print the Slack app manifest that a configuration needs", Args: cobra.NoArgs}
	path := configFlag(cmd)
	public := cmd.Flags().String("url", "", "the server's public `URL`, for events over HTTP")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(*path, config.Options{Lenient: true})
		if err != nil {
			return err
		}
		events, err := eventsURL(*public, cfg.Slack.SocketMode)
		if err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(bot.Manifest(app.Features(cfg), events))
		return err
	}
	return cmd
}

// eventsURL is where Slack should deliver; it is empty for Socket Mode.
func eventsURL(public string, socketMode bool) (string, error) {
	const route = "/slack/events"
	switch u, err := url.Parse(public); {
	case socketMode && public == "":
		return "", nil
	case socketMode:
		return "", errors.New("slack.app_token chooses Socket Mode, which needs no --url; for HTTP, put slack.signing_secret in its place")
	case err != nil, u.Scheme != "https", u.Hostname() == "", u.User != nil, strings.ContainsAny(public, "?#"):
		return "", errors.New("slack.signing_secret chooses HTTP, so give the address at which Slack can reach this server, as in --url https://bot.example.com")
	}
	return strings.TrimSuffix(strings.TrimRight(public, "/"), route) + route, nil
}
