package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/client"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/spell"
)

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approve ID", Short: "Show a request, and approve it with your personal token", Args: cobra.ExactArgs(1)}
	server, out := connectionOf(cmd), outputOf(cmd)
	reason := cmd.Flags().String("reason", "", "why you approve")
	grant := cmd.Flags().Bool("grant", false, "also give the grant that the request offers")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask after showing it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		api, err := server.open(personalAdvice)
		if err != nil {
			return err
		}
		id, d := args[0], wire.Decision{Choice: approvals.Approve, Reason: *reason}
		if *grant {
			d.Choice = approvals.ApproveAndGrant
		}
		r, err := api.Request(cmd.Context(), id)
		switch p, _ := errors.AsType[*wire.Problem](err); {
		case p != nil && p.Status == http.StatusNotFound, err == nil && r.Digest == "":
			// With a digest that fits no request this cannot count, and the server says why not.
			d.Digest = "unseen"
		case err != nil:
			return err
		default:
			id, d.Digest = r.ID, r.Digest
			if err := confirm(cmd, r, *grant, *yes); err != nil {
				return err
			}
		}
		return decide(cmd.Context(), api, out, id, d)
	}
	return cmd
}

// confirm writes to standard error, so that the request is seen wherever the result goes.
func confirm(cmd *cobra.Command, r wire.Request, grant, yes bool) error {
	if _, err := fmt.Fprintln(cmd.ErrOrStderr(), r.Card); err != nil || yes || r.State != approvals.Pending {
		return err
	}
	if grant {
		cmd.PrintErr("Type yes to approve this, and to give its grant, under which later requests run unasked: ")
	} else {
		cmd.PrintErr("Type yes to approve this: ")
	}
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // the end of input is a no
		typed <- line
	}()
	select {
	case line := <-typed:
		if strings.EqualFold(strings.TrimSpace(line), "yes") {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errors.New("not approved, since you did not type yes")
}

func denyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "deny ID", Short: "Deny a request with your personal token", Args: cobra.ExactArgs(1)}
	server, out := connectionOf(cmd), outputOf(cmd)
	reason := cmd.Flags().String("reason", "", "what is wrong; the agent and the card's readers see it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		api, err := server.open(personalAdvice)
		if err != nil {
			return err
		}
		return decide(cmd.Context(), api, out, args[0], wire.Decision{Choice: approvals.Deny, Reason: *reason})
	}
	return cmd
}

func decide(ctx context.Context, api *client.Client, out output, id string, d wire.Decision) error {
	ruling, err := api.Decide(ctx, id, d)
	if p, refused := errors.AsType[*wire.Problem](err); refused {
		return errors.Join(errors.New(spell.Line(p.Error())), emit(out, wire.Failure{Error: p}, ""))
	} else if err != nil {
		return err
	}
	if r := ruling.Request; r != nil {
		return emit(out, ruling, spell.Line(fmt.Sprintf("%s It is now %s.", ruling.Message, r.State))+"\n")
	}
	return emit(out, ruling, spell.Line(ruling.Message)+"\n")
}
