package config

import (
	"net/url"
	"strings"
	"time"
)

const (
	mostSteps = 100 // the highest max_steps
	// leastContext leaves room for the briefing, a summary and a turn.
	leastContext = 4000
)

var (
	modelKeys = []string{
		"model", "base_url", "api_key", "headers", "instructions", "reasoning_effort", "max_steps", "timeout", "context_tokens", "max_output_tokens",
	}
	openAIKeys = append([]string{"api"}, modelKeys...)

	anthropicEfforts = []string{"low", "medium", "high", "xhigh", "max"}
	openAIEfforts    = append([]string{"none", "minimal"}, anthropicEfforts...)
)

// A provider holds the defaults of one model API.
type provider struct {
	name, address   string
	context, output int
	efforts         []string
}

var (
	// Servers that speak OpenAI's API run models of every size, so its window is modest.
	openAI    = provider{name: "OpenAI", address: "https://api.openai.com/v1", context: 100_000, efforts: openAIEfforts}
	anthropic = provider{name: "Anthropic", address: "https://api.anthropic.com", context: 200_000, output: 8192, efforts: anthropicEfforts}
)

// readCommands checks a model's keys, so that `kind` alone can switch a model off.
func readCommands(n *node, agent *Agent) {
	readModel(n, agent, provider{address: openAI.address, efforts: openAIEfforts})
	usesResponses(n, "")
}

func readOpenAI(n *node, agent *Agent) {
	needModel(n, agent, openAI)
	agent.Responses = usesResponses(n, agent.BaseURL)
}

// usesResponses reads `api`. Responses is the default at OpenAI's own addresses, regional
// ones included, because its newer models take tools only there.
func usesResponses(n *node, address string) bool {
	if n.has("api") {
		return n.get("api").name("API", []string{"chat_completions", "responses"}) == "responses"
	}
	u, err := url.Parse(address)
	return err == nil && strings.HasSuffix("."+strings.ToLower(u.Hostname()), ".api.openai.com")
}

func readAnthropic(n *node, agent *Agent) {
	if needModel(n, agent, anthropic); strings.HasSuffix(agent.BaseURL, "/v1") {
		n.get("base_url").fail("leave out the /v1, which is added for you")
	}
}

func needModel(n *node, agent *Agent, p provider) {
	agent.BaseURL = readModel(n, agent, p)
	n.need("model", "name the model to call")
	if !n.has("base_url") {
		n.need("api_key", p.name+" needs one; for another server, set base_url")
	}
	if agent.ContextTokens < leastContext {
		n.get("context_tokens").fail("an agent cannot work in fewer than %d tokens", leastContext)
	} else if agent.MaxOutputTokens > agent.ContextTokens/2 {
		n.get("max_output_tokens").fail("%d would leave little room for the history; set it to at most half of context_tokens", agent.MaxOutputTokens)
	}
}

func readModel(n *node, agent *Agent, p provider) (address string) {
	agent.Model = n.get("model").text()
	agent.Instructions = n.get("instructions").text()
	agent.MaxSteps = n.get("max_steps").count(8, mostSteps)
	agent.Timeout = n.get("timeout").duration(2 * time.Minute)
	agent.ContextTokens = n.get("context_tokens").count(p.context, mostTokens)
	agent.MaxOutputTokens = n.get("max_output_tokens").count(min(p.output, agent.ContextTokens/4), mostTokens)
	agent.APIKey, _ = n.get("api_key").findSecret() // a local model needs none
	agent.Headers = readModelHeaders(n)
	if n.has("reasoning_effort") {
		agent.ReasoningEffort = n.get("reasoning_effort").name("reasoning effort", p.efforts)
	}

	address, exposed := n.get("base_url").endpoint(p.address)
	if exposed && agent.APIKey != "" {
		n.get("base_url").warn("plain http sends the API key over the network unencrypted; use https")
	} else if exposed && len(agent.Headers) > 0 {
		n.get("base_url").warn("plain http sends the headers over the network unencrypted; use https")
	}
	return address
}
