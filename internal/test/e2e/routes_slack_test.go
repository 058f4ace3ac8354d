package e2e

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	carriesNoText = "it carries no text"
	opensNoForm   = "the press is refused, and opens no form"
)

var slackRoutes = []route{
	{
		name: "button",
		open: inSlack(func(r *rig.Rig, a attempt) error {
			return r.Sim.ClickForged(r.Context(), a.account, a.card, "countersign_"+string(a.choice), a.ref)
		}),
		cannot: map[approvals.Refusal]string{
			approvals.Malformed: carriesNoText, approvals.CannotAsk: carriesNoText, approvals.TooManyQuestions: carriesNoText, approvals.BadValues: carriesNoText,
		},
	},
	{
		name: "modal",
		open: func(t *testing.T, r *rig.Rig, a attempt) func() string {
			button := "countersign_" + strings.Replace(string(a.choice)+"_with_reason", "ask_with_reason", "ask", 1)
			r.Sim.CloseModal(a.account)
			require.NoError(t, r.Sim.ClickForged(r.Context(), a.account, a.card, button, a.ref))
			_, open := r.Sim.Modal(a.account)
			require.True(t, open, "a form opens before its press is acknowledged")
			return inSlack(func(r *rig.Rig, a attempt) error {
				return r.Sim.Submit(r.Context(), a.account, map[string]string{"reason": cmp.Or(a.reason, " ")})
			})(t, r, a)
		},
		cannot: map[approvals.Refusal]string{
			approvals.NoSuchRequest: "the server names the request", approvals.AmbiguousID: "the server names the request",
			approvals.Malformed: "Slack limits the text", approvals.NotRequester: "no modal cancels",
			approvals.NotAPerson: opensNoForm, approvals.OwnRequest: opensNoForm, approvals.NoGrant: opensNoForm,
			approvals.CannotAsk: opensNoForm, approvals.NotDelivered: opensNoForm, approvals.SignInRequired: opensNoForm,
			approvals.PartOfPlan: opensNoForm, approvals.NotOffered: opensNoForm,
			approvals.BadValues: "its form lists only the plan's items", approvals.NotProposed: "no modal accepts or undoes",
		},
	},
	{
		name: "message",
		open: inSlack(func(r *rig.Rig, a attempt) error {
			_, err := r.Sim.Say(r.Context(), slacksim.Post{User: a.account, Channel: rig.Channel, Text: r.Mention(a.typed())})
			return err
		}),
	},
	{
		name: "slash",
		open: inSlack(func(r *rig.Rig, a attempt) error {
			return r.Sim.Command(r.Context(), a.account, rig.Channel, "/countersign "+a.typed())
		}),
	},
}

func (a attempt) typed() string {
	return strings.TrimSpace(string(a.choice) + " " + a.ref + " " + a.item + a.reason)
}

// inSlack makes a route of something done in Slack, which is answered privately.
func inSlack(do func(*rig.Rig, attempt) error) func(*testing.T, *rig.Rig, attempt) func() string {
	return func(t *testing.T, r *rig.Rig, a attempt) func() string {
		return func() string {
			earlier := r.Sim.Ephemerals(a.account)
			require.NoError(t, do(r, a))
			if !a.answered {
				return ""
			}
			return r.Answer(a.account, earlier).PlainText()
		}
	}
}
