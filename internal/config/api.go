package config

import (
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// API says which doors are open to holders of tokens, and how far one token may go.
type API struct {
	HTTP, MCP            bool
	CallsPerMinute       int
	ConversationsPerHour int
}

func readAPI(n *node) API {
	n.object("http", "mcp", "calls_per_minute", "conversations_per_hour")
	return API{
		HTTP: n.get("http").boolean(false), MCP: n.get("mcp").boolean(false),
		CallsPerMinute:       n.get("calls_per_minute").count(300, 1_000_000),
		ConversationsPerHour: n.get("conversations_per_hour").count(30, mostPerHour),
	}
}

// readHandover reads an action that has no back end.
func readHandover(action *node) approvals.Runner {
	run := action.get("run")
	run.object("caller")
	n := run.get("caller")
	n.object("audience", "within")
	for _, key := range []*node{action.get("one_at_a_time"), action.get("card").get("result")} {
		if key.given() {
			key.fail("the server does not run an action with `run.caller` and never sees it end; remove this")
		}
	}
	audience := n.need("audience", "name whoever checks the token, as in `audience: https://deploy.example.com`")
	return approvals.Handover{Audience: audience.text(), Within: n.get("within").duration(time.Hour)}
}
