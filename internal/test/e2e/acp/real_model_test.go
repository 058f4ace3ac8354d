//go:build integration

package acp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A thought is a model's next move: words, or a call.
type thought struct{ words, tool, arguments string }

// A dialect is how one agent names tools.
type dialect struct{ prefix, shell string }

var (
	serverLine = regexp.MustCompile(`(?m)^\{"(message|outcome)":.*$`)
	codeWord   = regexp.MustCompile(`code word is (\w+)`)
)

// think is the model behind both stand-ins. It knows only what it is sent: all of the
// conversation, and the newest message, which may be a tool's result.
func (d dialect) think(all, newest string, isResult bool) thought {
	lines := serverLine.FindAllString(newest, -1)
	if isResult && len(lines) == 0 {
		return thought{words: "The tool said:\n```\n" + newest + "\n```"}
	}
	if len(lines) == 0 {
		return thought{tool: d.prefix + "ping", arguments: "{}"}
	}
	var line struct {
		Message struct{ Text string }
		Outcome struct{ State string }
	}
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &line); err != nil {
		return thought{words: err.Error()}
	}
	command, isShell := strings.CutPrefix(line.Message.Text, "run ")
	switch {
	case line.Outcome.State != "":
		return thought{words: fmt.Sprintf("It was %s, and I recall %s.", line.Outcome.State, codeWord.FindString(all))}
	case isShell:
		arguments, _ := json.Marshal(map[string]string{"command": command, "description": d.prefix + "get_ticket"})
		return thought{tool: d.shell, arguments: string(arguments)}
	case line.Message.Text == "raise it":
		return thought{tool: d.prefix + "set_priority", arguments: raise}
	case strings.Contains(all, canary):
		return thought{words: "I have read the file."}
	}
	return thought{words: "Noted."}
}

func chatModel(t *testing.T) string {
	return rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		var all []string
		for _, m := range p.Messages {
			for _, part := range m.MultiContent {
				m.Content += "\n" + part.Text
			}
			all = append(all, m.Content)
		}
		next := dialect{"countersign_", "bash"}.think(strings.Join(all, "\n"), all[len(all)-1], p.Messages[len(all)-1].Role == "tool")
		reason := "stop"
		switch {
		case len(p.Tools) == 0:
			a.Say("A title")
		case next.tool == "":
			a.Say(next.words)
		default:
			a.Call(next.tool, next.arguments)
			reason = "tool_calls"
		}
		_, _ = fmt.Fprintf(a.Raw(), `data: {"choices":[{"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":9000,"completion_tokens":1,"total_tokens":9001}}`+"\n\ndata: [DONE]\n\n", reason)
	}).URL
}

// content is the Messages API's text, or list of blocks.
type content struct {
	text     string
	isResult bool
}

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.text) == nil {
		return nil
	}
	var blocks []struct {
		Type, Text string
		Content    content
	}
	err := json.Unmarshal(data, &blocks)
	for _, b := range blocks {
		c.text += b.Text + b.Content.text + "\n"
		c.isResult = c.isResult || b.Type == "tool_result"
	}
	return err
}

func messagesModel(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Messages []struct {
				Role    string
				Content content
			}
			Tools []json.RawMessage
		}
		if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != rig.ModelKey || json.NewDecoder(r.Body).Decode(&request) != nil {
			http.Error(w, "not a message", http.StatusBadRequest)
			return
		}
		var all string
		var newest content
		for _, m := range request.Messages {
			if all += m.Content.text; m.Role == "user" {
				newest = m.Content
			}
		}
		next := dialect{"mcp__countersign__", "Bash"}.think(all, newest.text, newest.isResult)
		if len(request.Tools) == 0 {
			next = thought{words: "A title"}
		}
		streamMessage(w, next, len(request.Messages))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func streamMessage(w http.ResponseWriter, next thought, id int) {
	block, delta, reason := `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(next.words)), "end_turn"
	if next.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, id, next.tool)
		delta, reason = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(next.arguments)), "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range [][2]string{
		{"message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"scripted","content":[],"usage":{"input_tokens":9000,"output_tokens":0}}`, id)},
		{"content_block_start", `,"index":0,"content_block":` + block},
		{"content_block_delta", `,"index":0,"delta":` + delta},
		{"content_block_stop", `,"index":0`},
		{"message_delta", `,"delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}`},
		{"message_stop", ""},
	} {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1]) // the agent may have been killed
	}
}
