package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/render"
)

const mostSteps = 100

var agentKinds = []string{"commands", "openai"}

func readAgent(n *node) Agent {
	agent := Agent{Kind: cmp.Or(n.get("kind").text(), "commands")}
	if agent.Kind == "anthropic" || agent.Kind == "acp" {
		n.get("kind").fail("%s is not supported by this version; choose from %s", agent.Kind, strings.Join(agentKinds, ", "))
		return agent // its keys are not known either
	}
	n.object("kind", "name", "model", "base_url", "api_key", "instructions", "max_steps", "timeout")
	if len(n.children) > 0 {
		agent.Kind = n.need("kind", "choose from "+strings.Join(agentKinds, ", ")).name("kind of agent", agentKinds)
	}
	agent.Name = cmp.Or(tidyName(n.get("name").text()), "Agent")
	if err := render.CheckAgentName(agent.Name); err != nil {
		n.get("name").fail("%v", err)
	}
	agent.Model = n.get("model").text()
	agent.Instructions = n.get("instructions").text()
	agent.MaxSteps = n.get("max_steps").count(8, mostSteps)
	agent.Timeout = n.get("timeout").duration(2 * time.Minute)
	agent.APIKey, _ = n.get("api_key").findSecret() // a local model needs none

	address, exposed := n.get("base_url").endpoint("https://api.openai.com/v1")
	if exposed && agent.APIKey != "" {
		n.get("base_url").warn("plain http sends the API key over the network unencrypted; use https")
	}
	if agent.Kind == "openai" {
		agent.BaseURL = address
		n.need("model", "name the model to call")
		if !n.has("base_url") {
			n.need("api_key", "OpenAI needs one; for another server, set base_url")
		}
	}
	return agent
}
