// Package openai calls a model through OpenAI's Responses API, or through any server that
// offers the Chat Completions API.
//
// It uses go-openai's types but not its client. That client drops fields that servers expect
// to get back, and cannot tell a broken stream from a finished one.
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
