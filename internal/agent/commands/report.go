package commands

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

// subject tells an outcome from those of the thread's other requests. The title is set as
// code, so that nothing in it becomes a link.
func subject(outcome session.Entry) string {
	id := outcome.Result.Request
	text := "Request …" + id[max(0, len(id)-approvals.MinTail):]
	if title := strings.Join(strings.Fields(strings.ReplaceAll(outcome.Title, "`", "'")), " "); title != "" {
		text += ", `" + title + "`"
	}
	return text + ": "
}

// report words a result in Markdown. A pending request needs no words: its card says all.
func report(r session.Result, actions []*approvals.Action) string {
	action := "`" + r.Action + "`"
	if r.Action == approvals.PlanAction {
		action = "The plan"
	}
	switch r.State {
	case approvals.Pending:
		return ""
	case approvals.Approved:
		if !r.RunsAt.IsZero() {
			return action + " waits until " + r.RunsAt.UTC().Format("2 Jan 2006 15:04 UTC") + ". I will report when it is done."
		}
		return action + " is still running. I will report when it is done."
	case approvals.Applied:
		text := action + " was applied."
		if who := escape(strings.Join(r.Approvers, " and ")); r.Under != "" {
			text += " Allowed by a grant from " + who + "."
		} else if who != "" {
			text += " Approved by " + who + "."
		}
		if r.Reason != "" { // the result is withheld, or is not whole
			text += " " + escape(r.Reason)
		}
		if sent := r.Delivery.String(); sent != "" {
			text += " " + escape(sent)
		}
		return text + returned(actions, r.Action, r.Data) + reportSteps(r, actions)
	case approvals.Partial:
		return action + " was applied in part. " + escape(r.Reason) + reportSteps(r, actions)
	case approvals.Denied, approvals.Cancelled:
		if len(r.Suggested) > 0 {
			return fmt.Sprintf("%s was denied by %s, who suggests other values. To ask for those, press Accept on the card.", action, escape(r.ClosedBy))
		}
		return strings.TrimSpace(fmt.Sprintf("%s was %s by %s. %s", action, r.State, escape(r.ClosedBy), escape(r.Comment)))
	case approvals.Expired:
		if len(r.Approvers) > 0 { // it may have been decided, and have missed its time to run
			return action + " expired before it could run. " + escape(r.Reason)
		}
		return action + " expired before it was decided."
	case approvals.Unknown:
		return action + " has an unknown outcome. " + escape(r.Reason)
	case approvals.Refused:
		if r.Action == approvals.PlanAction && r.Request == "" {
			return reportRefusal(r)
		}
	}
	return fmt.Sprintf("%s was not applied (%s). %s", action, r.State, escape(r.Reason))
}

var markdownSigns = regexp.MustCompile("[\\\\`*_~\\[\\]<>&|#]")

// escape keeps other people's text from being read as Markdown.
func escape(text string) string {
	return markdownSigns.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}
