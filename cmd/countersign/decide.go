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
	decider := carefulDeciderOf(cmd)
	reason := cmd.Flags().String("reason", "", "why you approve")
	grant := cmd.Flags().Bool("grant", false, "also give the grant that the request offers")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		d, question := wire.Decision{Choice: approvals.Approve, Reason: *reason}, "Type yes to approve this: "
		if *grant {
			d.Choice, question = approvals.ApproveAndGrant, "Type yes to approve this, and to give its grant, which lets later requests run without a new approval: "
		}
		return decider.decide(args[0], d, func(r wire.Request) string {
			if r.State != approvals.Pending {
				return ""
			}
			return question
		})
	}
	return cmd
}

// A carefulDecider shows a request and asks, before any decision that could lead to a write.
type carefulDecider struct {
	server connection
	out    output
	yes    *bool
}

func carefulDeciderOf(cmd *cobra.Command) carefulDecider {
	return carefulDecider{connectionOf(cmd), outputOf(cmd), cmd.Flags().BoolP("yes", "y", false, "do not ask after showing it")}
}

// decide asks nothing if question returns "", which it does where the server is going to refuse.
func (c carefulDecider) decide(id string, d wire.Decision, question func(wire.Request) string) error {
	cmd := c.out.cmd
	api, err := c.server.open(personalAdvice)
	if err != nil {
		return err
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
		// Standard error, so that the request is seen wherever the result goes.
		if _, err := fmt.Fprintln(cmd.ErrOrStderr(), r.Card); err != nil {
			return err
		}
		if question := question(r); question != "" && !*c.yes && !confirmed(cmd, question) {
			return fmt.Errorf("%s, since you did not type yes", notDone[d.Choice])
		}
	}
	return decide(cmd.Context(), api, c.out, id, d)
}

var notDone = map[approvals.Choice]string{
	approvals.Approve: "not approved", approvals.ApproveAndGrant: "not approved",
	approvals.Suggest: "not suggested or denied", approvals.Accept: "not accepted", approvals.Undo: "not undone",
}

func confirmed(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // the end of input is a no
		typed <- line
	}()
	select {
	case line := <-typed:
		return strings.EqualFold(strings.TrimSpace(line), "yes")
	case <-cmd.Context().Done():
		return false
	}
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
	if r := ruling.Request; r != nil && !d.Choice.Proposes() { // those are about a new request
		return emit(out, ruling, spell.Line(fmt.Sprintf("%s It is now %s.", ruling.Message, r.State))+"\n")
	}
	return emit(out, ruling, spell.Line(ruling.Message)+"\n")
}
