package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
)

const personalAdvice = "get your own with `/countersign token` in Slack, or in the console"

func requestsCommand() *cobra.Command {
	return group("requests", "List, read and decide requests", requestsListCommand(), requestsShowCommand(),
		approveCommand(), denyCommand(), leaveOutCommand(), suggestCommand(), acceptCommand(), undoCommand())
}

// pageFlags adds --limit and --before, and returns what checks them.
func pageFlags(cmd *cobra.Command, page *operator.Page) (check func() error) {
	cmd.Flags().IntVar(&page.Limit, "limit", 50, "list at most `N`, up to 200")
	cmd.Flags().StringVar(&page.Before, "before", "", "list those older than this `ID`")
	return func() error {
		if page.Limit < 1 || page.Limit > 200 {
			return errors.New("--limit must be from 1 to 200")
		} else if _, err := ulid.ParseStrict(page.Before); err != nil && page.Before != "" {
			return errors.New("--before takes a whole ID")
		}
		return nil
	}
}

var states = []approvals.State{
	approvals.Pending, approvals.Approved, approvals.Applied, approvals.Redeemed, approvals.Denied, approvals.Expired,
	approvals.Cancelled, approvals.Undeliverable, approvals.Refused, approvals.Stale, approvals.Failed, approvals.Unknown,
	approvals.Partial, approvals.LeftOut, approvals.Skipped, operator.Scheduled, operator.Suggested,
}

func requestsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List requests, newest first", Args: cobra.NoArgs,
		Long: "With a token, ask the server for that token's requests. Without one, list everybody's from the store.\n" +
			"A plan is listed in place of its steps. --state also finds steps whose state differs from their plan's.",
	}
	var page operator.Page
	server, out, checkPage := connectionOf(cmd), outputOf(cmd), pageFlags(cmd, &page)
	cmd.Flags().StringVar((*string)(&page.State), "state", "", "without a token: only those in this `STATE`")
	list := cmd.Flags().String("list", "", "with a personal token: `waiting` for you (the default), involved or grants")
	fetch := func() (none wire.Requests, _ error) {
		switch err := checkPage(); {
		case err != nil:
			return none, err
		case page.State != "" && !slices.Contains(states, page.State):
			return none, fmt.Errorf("--state must be one of %v", states)
		case page.State != "" && server.wanted():
			return none, errors.New("--state is for reading the store; with a token, use --list")
		case server.wanted() || *list != "":
			api, err := server.open(personalAdvice)
			if err != nil {
				return none, err
			}
			return api.Requests(cmd.Context(), *list, page.Before, page.Limit)
		}
		cfg, err := server.load()
		if err != nil {
			return none, err
		}
		return operator.ListRequests.Call(cmd.Context(), cfg, page)
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		found, err := fetch()
		if err != nil {
			return err
		}
		return emit(out, found, requestTable(found))
	}
	return cmd
}

func requestsShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show all of a request", Args: cobra.ExactArgs(1)}
	server, out := connectionOf(cmd), outputOf(cmd)
	fetch := func(ref string) (none wire.Request, _ error) {
		if server.wanted() {
			api, err := server.open(personalAdvice)
			if err != nil {
				return none, err
			}
			return api.Request(cmd.Context(), ref)
		}
		cfg, err := server.load()
		if err != nil {
			return none, err
		}
		return operator.ShowRequest.Call(cmd.Context(), cfg, ref)
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		r, err := fetch(args[0])
		if err != nil {
			return err
		}
		return emit(out, r, describe(r)+stepTable(r))
	}
	return cmd
}
