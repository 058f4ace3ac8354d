package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/media"
	"github.com/countersign-dev/countersign/render"
)

// mostTokens is the highest number of tokens that a key accepts.
const mostTokens = 1_000_000_000

// Agent says what takes the turns, and where.
type Agent struct {
	Key  string // where it was written: agent, or as in agents.support
	Kind string
	Name string
	// Channels holds IDs and [DirectMessages]. With none, it serves what no other does.
	Channels []string
	// Actions is nil for every action, and empty for none.
	Actions          []string
	MaxSessionTokens int // zero is no cap
	// Reads holds the kinds of file that its model is given besides text.
	Reads []string

	Model           string
	BaseURL         string // does not end in a slash
	Responses       bool   // for openai: the Responses API, and not Chat Completions
	APIKey          Secret
	Headers         map[string]Secret
	ReasoningEffort string // empty leaves it to the server
	Instructions    string
	MaxSteps        int
	Timeout         time.Duration // of one model call
	ContextTokens   int
	MaxOutputTokens int // zero leaves it to the server

	ACP ACP
}

// An agentKind reads the keys that are its own.
type agentKind struct {
	keys []string
	read func(*node, *Agent)
}

var agentKinds = map[string]agentKind{
	"acp":       {acpKeys, readACP},
	"anthropic": {modelKeys, readAnthropic},
	"commands":  {openAIKeys, readCommands},
	"openai":    {openAIKeys, readOpenAI},
}

var agentKeys = []string{"kind", "name", "channels", "actions", "max_tokens_per_session", "reads"}

func readAgent(n *node, key, name string, actions []string, files bool) Agent {
	kinds := slices.Sorted(maps.Keys(agentKinds))
	kind, known := agentKinds[n.get("kind").text()]
	if !known {
		kind = agentKinds["commands"]
	}
	n.object(slices.Concat(agentKeys, kind.keys)...)
	agent := Agent{Key: key, Kind: "commands"}
	if len(n.children) > 0 {
		agent.Kind = n.need("kind", "choose from "+strings.Join(kinds, ", ")).name("kind of agent", kinds)
	}
	agent.Name = cmp.Or(normalizeName(n.get("name").text()), name)
	if err := render.CheckAgentName(agent.Name); err != nil {
		n.get("name").fail("%v", err)
	}
	agent.Channels = readAgentChannels(n.get("channels"))
	if n.has("actions") {
		agent.Actions = append([]string{}, n.get("actions").names("action", actions)...)
	}
	agent.MaxSessionTokens = n.get("max_tokens_per_session").count(0, mostTokens)
	agent.Reads = readFileKinds(n.get("reads"), agent.Kind, files)
	kind.read(n, &agent)
	return agent
}

// readFileKinds reads `reads`. files is `slack.files`.
func readFileKinds(n *node, agentKind string, files bool) []string {
	kinds := n.names("kind of file", []string{media.Images, media.PDF})
	switch {
	case len(kinds) == 0:
	case agentKind == "commands" || agentKind == "acp":
		n.fail("an agent of kind %s cannot be given images or PDFs; remove the line, or use kind anthropic or openai", agentKind)
	case !files:
		n.fail("slack.files is false, so no file is read; remove one of the two lines")
	}
	return kinds
}
