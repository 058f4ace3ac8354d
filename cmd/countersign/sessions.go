package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/session"
)

func sessionsCommand() *cobra.Command {
	return group("sessions", "List and read sessions", sessionsListCommand(), sessionsShowCommand())
}

func sessionsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List sessions, newest first", Args: cobra.NoArgs}
	var page operator.Page
	load, out, checkPage := storeConfig(cmd), outputOf(cmd), pageFlags(cmd, &page)
	cmd.Flags().BoolVar(&page.Live, "live", false, "only those that have not ended")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err = cmp.Or(checkPage(), err); err != nil {
			return err
		}
		sessions, err := operator.ListSessions.Call(cmd.Context(), cfg, page)
		if err != nil {
			return err
		}
		var rows [][]string
		for _, s := range sessions {
			rows = append(rows, []string{s.ID, minute(s.Started), cmp.Or(minute(s.Ended), "live"), s.Owner, cmp.Or(s.Agent, "-"), s.Address})
		}
		return emit(out, sessions, listing("There are no such sessions.", []string{"ID", "STARTED", "ENDED", "OWNER", "OUTSIDE AGENT", "THREAD"}, rows))
	}
	return cmd
}

func sessionsShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a session and the newest 1,000 entries of its history", Args: cobra.ExactArgs(1)}
	load, out := storeConfig(cmd), outputOf(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		s, err := operator.ShowSession.Call(cmd.Context(), cfg, args[0])
		if err != nil {
			return err
		}
		var text strings.Builder
		text.WriteString(columns(slices.DeleteFunc([][]string{
			{"Session:", s.ID}, {"Continues:", s.Predecessor}, {"Thread:", s.Address}, {"Owner:", s.Owner},
			{"Invited:", strings.Join(s.Invited, ", ")}, {"Requesters:", strings.Join(s.Requesters, ", ")},
			{"Outside agent:", s.Agent}, {"Conversation:", s.Conversation}, {"Started:", minute(s.Started)}, {"Ended:", minute(s.Ended)},
		}, func(row []string) bool { return row[1] == "" })))
		for _, e := range s.History {
			fmt.Fprintf(&text, "\n%s %s\n", minute(e.Time), spell.Line(headline(e)))
			if quoted := cmp.Or(e.Text, e.Arguments); quoted != "" {
				text.WriteString(terminal.Quote(quoted))
			}
		}
		return emit(out, s, text.String())
	}
	return cmd
}

func headline(e wire.Entry) string {
	switch e.Kind {
	case session.Said:
		return e.Person + " said:"
	case session.Asked:
		return fmt.Sprintf("%s asked about request %s:", e.Person, e.Request)
	case session.Called:
		return strings.TrimSpace(fmt.Sprintf("The agent proposed %q: %s. %s", e.Action, strings.TrimSpace(string(e.State)+" "+e.Request), e.Reason))
	case session.Settled:
		return strings.TrimSpace(fmt.Sprintf("Request %s is %s. %s", e.Request, e.State, e.Reason))
	}
	return "The agent, in its own words:"
}
