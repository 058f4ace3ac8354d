package api

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

// advise tells a model what e's state means. Unlike an agent in Slack, it is told nothing unless it asks.
func advise(e session.Errand, earlier bool) string {
	result := session.Result{Action: e.Action, State: e.State, Delivery: e.ResultDelivery}
	for _, step := range slices.Concat(e.Items...) {
		result.Steps = append(result.Steps, session.StepResult{Delivery: step.ResultDelivery})
	}
	advice := result.Advice()
	switch {
	case e.HandsOver:
		return "This action has no back end. It is redeemed through the HTTP API."
	case e.State == approvals.Pending && e.Steps > 0:
		return "A person has to decide, which may take hours. items says where each step stands. Call " + waitTool + " with this id, now or later."
	case e.State == approvals.Pending:
		return "Nothing has been done yet. A person has to decide, which may take hours. Call " + waitTool + " with this id, now or later."
	case e.Scheduled:
		return "It is authorised, and waits until " + e.RunsAt.UTC().Format(time.RFC3339) + ". Do not propose it again. Call " + waitTool + " with this id after that time."
	case e.State == approvals.Approved:
		return "It is authorised and has not finished. Call " + waitTool + " with this id."
	case e.State == approvals.Cancelled && e.Closing == nil:
		advice = "It was withdrawn, and nothing was done."
	case e.State == approvals.Partial:
		return "Only some of its steps were applied. items says which. Do not repeat those, and propose the others again only if a person asks."
	case e.Offer == approvals.Accept:
		return "A person denied it and suggested other values, which your owner can accept. Do not propose them yourself. " +
			"Once they are accepted, " + waitTool + " with this id gives the new request's as follow_up."
	case e.FollowUp != "" && e.Suggestion != nil:
		return "A person denied it, and other values were accepted in its place. Call " + waitTool + " with the id in follow_up."
	case e.FollowUp != "":
		return "It was carried out, and then a person asked to undo it. Do not repeat it. Call " + waitTool + " with the id in follow_up."
	}
	if earlier && e.State != approvals.Unknown {
		advice = "This call did nothing new: the request is that of an earlier call with the same arguments. " + advice +
			" If it is meant to happen a second time, call " + repeatTool + " with this id."
	}
	return advice
}
