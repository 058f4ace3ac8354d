package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const noServiceToken = "a service cannot obtain a personal token"

var apiRoutes = []route{
	{
		name: "api",
		open: func(t *testing.T, r *rig.Rig, a attempt) func() string {
			secret := r.PersonalToken(a.account)
			body, err := json.Marshal(wire.Decision{Choice: a.choice, Reason: a.reason, Items: a.item})
			require.NoError(t, err)
			return func() string {
				answer := r.Call(secret, "POST /v1/requests/"+a.ref+"/decisions", string(body))
				if answer.Error == nil {
					return ""
				}
				require.Equal(t, 4, answer.Status/100)
				return answer.Error.Message
			}
		},
		cannot: map[approvals.Refusal]string{approvals.NotAPerson: noServiceToken},
	},
	{
		name: "api", // the command line is one of its clients
		open: func(t *testing.T, r *rig.Rig, a attempt) func() string {
			secret := r.PersonalToken(a.account)
			args := []string{"requests", string(a.choice), a.ref}
			switch a.choice {
			case approvals.ApproveAndGrant:
				args = []string{"requests", "approve", a.ref, "--grant"}
			case approvals.LeaveOut:
				args = []string{"requests", "leave-out", a.ref, a.item}
			}
			if a.reason != "" {
				args = append(args, "--reason", a.reason)
			}
			return func() string {
				_, told, _ := atTerminal(t, r, secret, "yes\n", args...)
				return told
			}
		},
		cannot: map[approvals.Refusal]string{
			approvals.NotAPerson: noServiceToken, approvals.NotDelivered: "it shows the request itself",
			approvals.NotRequester: "no command cancels", approvals.CannotAsk: "no command asks", approvals.TooManyQuestions: "no command asks",
		},
	},
}

// outsideRequest returns the ID and card of a new request that an outside agent of lead1's has made.
func outsideRequest(r *rig.Rig) (string, slacksim.Message) {
	id := r.Call(r.AgentToken("ci", "lead1", "set_priority").Secret, "POST /v1/requests",
		`{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}`).ID
	return id, r.OutsideThread(id).Wait(rig.Card)
}
