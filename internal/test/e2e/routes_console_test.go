package e2e

import (
	"testing"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var consoleRoutes = []route{{
	name: "console",
	open: func(_ *testing.T, r *rig.Rig, a attempt) func() string {
		name := map[string]string{rig.Finance1: "finance1", rig.Lead1Alt: "lead1"}[a.account]
		// Someone who may not see a request is told only that there is none. An auditor hears why.
		r.Edit("\nroles:\n", "\nauditors: [readers]\nroles:\n  readers: ["+name+"]\n")
		b := a.console.SignIn(rig.As(name))
		if a.item != "" {
			return func() string {
				return b.Post("requests/"+a.ref+"/decide", "choice", string(a.choice), "leave_out."+a.item, "on").Text()
			}
		}
		return func() string { return b.Decide(a.ref, string(a.choice), a.reason).Text() }
	},
	cannot: map[approvals.Refusal]string{
		approvals.NotAPerson: "a service cannot sign in", approvals.AmbiguousID: "it takes only whole IDs",
		approvals.NotDelivered: "its page shows the whole request",
	},
}}
