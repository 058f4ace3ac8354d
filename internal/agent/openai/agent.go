// Package openai is the model behind OpenAI's Responses API, and behind any server that
// speaks its Chat Completions API.
//
// It uses go-openai's types but not its client. That client drops the fields that servers
// want back, and cannot tell a stream that broke off from one that ended.
package openai

import (
	"github.com/countersign-dev/countersign/internal/agent/chat"
)

// New returns an agent. It makes no connection.
func New(cfg chat.Config) *chat.Agent {
	if cfg.Responses {
		return chat.New(cfg, &responses{cfg: cfg})
	}
	return chat.New(cfg, &completions{cfg: cfg})
}
