package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

// DirectMessages stands, among an agent's channels, for every person's own
// conversation with the bot.
const DirectMessages = "direct_messages"

var agentChannel = regexp.MustCompile(`^([CGD][A-Z0-9]{2,}|` + DirectMessages + `)$`)

// readAgents reads `agent` or `agents`. With neither there is one commands agent.
func readAgents(root *node, files bool) (agents []Agent) {
	actions, several := keysOf(root.get("actions").entries()), root.get("agents")
	if !several.given() {
		return []Agent{readAgent(root.get("agent"), "agent", "Agent", actions, files)}
	}
	root.oneOf("agent", "agents")
	if len(several.entries()) == 0 && !several.failed {
		several.fail("no agent is listed; name at least one agent")
	}
	for _, entry := range several.entries() {
		entry.checkIdentifier()
		agent := readAgent(entry, "agents."+entry.key, entry.key, actions, files)
		for _, earlier := range agents {
			checkAgentsApart(entry, agent, earlier)
		}
		if !entry.failed {
			agents = append(agents, agent)
		}
	}
	return agents
}

func readAgentChannels(n *node) (channels []string) {
	for _, item := range n.items() {
		channel := item.text()
		if channel != "" && !agentChannel.MatchString(channel) {
			item.fail("%.40q is not a channel's ID, such as C0123456789, or %s; Slack shows the ID at the foot of the channel's details", item.written, DirectMessages)
		}
		channels = moreslices.AppendNew(channels, channel)
	}
	if n.given() && len(channels) == 0 && !n.failed {
		n.fail("the list is empty; name a channel, or remove the line to serve every channel that no other agent serves")
	}
	return channels
}

func checkAgentsApart(n *node, agent, other Agent) {
	if strings.EqualFold(agent.Name, other.Name) {
		n.get("name").fail("%s has this name too, and people could not tell them apart; choose another", other.Key)
	}
	if !n.has("channels") && len(other.Channels) == 0 {
		n.fail("%s has no channels either, and only one agent can serve the rest; give one of them channels", other.Key)
	}
	for _, channel := range agent.Channels {
		if slices.Contains(other.Channels, channel) {
			n.get("channels").fail("%s is also listed by %s; a channel has one agent", channel, other.Key)
		}
	}
}

// reach is an agent's part of the digest: what can be proposed, and from where.
func (a Agent) reach() string {
	return fmt.Sprintf("agent %q %t %q", sorted(a.Channels), a.Actions == nil, sorted(a.Actions))
}
