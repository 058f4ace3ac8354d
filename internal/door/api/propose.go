package api

import (
	"context"
	"net/http"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/agent/plantool"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const maxMessage = 4000 // characters

var keyPattern = regexp.MustCompile(`^[ -~]{1,255}$`)

func (c *call) proposeAction() error {
	p, err := body[wire.Proposal](c)
	if err != nil {
		return err
	} else if p.Action == "" {
		return problem(http.StatusBadRequest, "invalid_body", `The field "action" is missing.`)
	}
	return c.propose(p)
}

// proposePlan leaves the plan itself to the reader that every door shares, which names the step at fault.
func (c *call) proposePlan() error {
	p, err := body[wire.PlanProposal](c)
	switch {
	case err != nil:
		return err
	case p.Items == nil:
		return problem(http.StatusBadRequest, "invalid_body", `The field "items" is missing.`)
	case !plantool.Named(approvals.PlanAction, c.cfg.Approvals.Actions()):
		return problem(http.StatusUnprocessableEntity, string(session.NoSuchAction), "Plans are off, because an action is named %s. An admin has to rename it.", approvals.PlanAction)
	}
	plan, err := encode(p.Plan)
	if err != nil {
		return err
	}
	return c.propose(wire.Proposal{Action: approvals.PlanAction, Arguments: plan, Conversation: p.Conversation, Message: p.Message})
}

func (c *call) propose(p wire.Proposal) error {
	deadline, err := c.deadline(0)
	if err != nil {
		return err
	}
	if keys := c.r.Header.Values("Idempotency-Key"); len(keys) > 1 || len(keys) == 1 && !keyPattern.MatchString(keys[0]) {
		return badParameter("Send one Idempotency-Key, of 1 to 255 printable ASCII characters.")
	}
	if utf8.RuneCountInString(p.Message) > maxMessage {
		return problem(http.StatusUnprocessableEntity, "message_too_long", "A message can be at most %d characters long.", maxMessage)
	}
	if p.Conversation, err = conversationNamed(p.Conversation); err != nil {
		return err
	}
	ctx := c.r.Context()
	e, earlier, err := c.submit(ctx, session.Call{
		Conversation: p.Conversation, Action: p.Action, Arguments: p.Arguments, Words: p.Message, Key: c.r.Header.Get("Idempotency-Key"),
	})
	if err != nil {
		return err
	}
	if c.query.Has("timeout") {
		c.await(ctx, e.ID, deadline)
		if e, err = c.errand(ctx, e.ID); err != nil {
			return err
		}
	}
	c.w.Header().Set("Location", "/v1/requests/"+e.ID)
	if earlier {
		return reply(c.w, http.StatusOK, wire.ForAgent(e))
	}
	return reply(c.w, http.StatusCreated, wire.ForAgent(e))
}

// submit is where both doors propose.
func (c *call) submit(ctx context.Context, proposal session.Call) (e session.Errand, earlier bool, err error) {
	if len(proposal.Arguments) == 0 || string(proposal.Arguments) == "null" {
		proposal.Arguments = []byte("{}")
	}
	if plantool.Named(proposal.Action, c.cfg.Approvals.Actions()) {
		if err := c.meterSteps(countSteps(proposal.Arguments)); err != nil {
			return e, false, err
		}
	}
	var accounts []identity.Account
	err = c.view(ctx, func(tx *store.Tx) error { accounts = c.cfg.Directory().Accounts(tx, c.token.Owner.Name); return nil })
	if err == nil {
		err = c.vet(ctx, false, accounts...)
	}
	if err != nil {
		return e, false, err
	}
	if e, earlier, err = c.cfg.Sessions.Propose(ctx, c.outsider(), proposal); err == nil && earlier {
		e, err = c.errand(ctx, e.ID) // the owner may no longer read it
	}
	return e, earlier, err
}

// countSteps returns 0 for a plan that will be refused before any fact is read.
func countSteps(plan []byte) (steps int) {
	var outline struct {
		Items []struct {
			Steps []struct{} `json:"steps"`
		} `json:"items"`
	}
	if json.Unmarshal(plan, &outline, jsontext.AllowDuplicateNames(true)) != nil {
		return 0
	}
	for _, item := range outline.Items {
		steps += len(item.Steps)
	}
	if steps > approvals.MaxSteps {
		return 0
	}
	return steps
}
