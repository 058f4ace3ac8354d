package anthropic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type request struct {
	Model     string                  `json:"model"`
	MaxTokens int                     `json:"max_tokens"`
	Stream    bool                    `json:"stream"`
	Tools     []block                 `json:"tools"`
	System    []block                 `json:"system"`
	Messages  []message               `json:"messages"`
	Output    struct{ Effort string } `json:"output_config"`

	header http.Header
	number int
	cached int // how many of its blocks were read from the cache
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// A block is a part of a message, of the system prompt or of the list of tools.
type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text"`
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Input        json.RawMessage `json:"input"`
	InputSchema  json.RawMessage `json:"input_schema"`
	ToolUseID    string          `json:"tool_use_id"`
	IsError      bool            `json:"is_error"`
	Content      []block         `json:"content"`
	Thinking     *string         `json:"thinking"`
	Signature    string          `json:"signature"`
	Data         string          `json:"data"`
	Source       *source         `json:"source"`
	CacheControl json.RawMessage `json:"cache_control"`
}

func (b block) blank() bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" }

// String leaves out the breakpoint, which is no part of what is cached or signed.
func (b block) String() string {
	b.CacheControl = nil
	data, _ := json.Marshal(b)
	return string(data)
}

func (r request) blocks() []block {
	all := slices.Concat(r.Tools, r.System)
	for _, m := range r.Messages {
		all = append(all, m.Content...)
	}
	return all
}

// text is what the messages say, results included.
func (r request) text() string {
	var lines []string
	for _, b := range r.blocks()[len(r.Tools)+len(r.System):] {
		for _, part := range append(b.Content, b) {
			if part.Text != "" {
				lines = append(lines, part.Text)
			}
		}
	}
	return strings.Join(lines, "\n")
}

func (r request) last() string { return r.text()[strings.LastIndex(r.text(), "\n")+1:] }

var word = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (r request) check() error {
	if r.Model == "" || r.MaxTokens < 1 || !r.Stream || len(r.Messages)%2 != 1 {
		return errors.New("a request needs a model, max_tokens, a stream, and a user's message at each end")
	}
	breakpoints := 0
	for _, b := range r.blocks() {
		if b.CacheControl != nil {
			breakpoints++
		}
		if b.blank() || breakpoints > 4 || b.CacheControl != nil && strings.HasSuffix(b.Type, "thinking") {
			return fmt.Errorf("a blank text or a misplaced breakpoint: %s", b)
		}
	}
	for _, tool := range r.Tools {
		var schema struct{ Type string }
		if json.Unmarshal(tool.InputSchema, &schema) != nil || schema.Type != "object" || !word.MatchString(tool.Name) {
			return fmt.Errorf("a malformed tool: %s", tool)
		}
	}
	return r.checkPairs()
}

// checkPairs wants roles to alternate, and each call answered first thing in the next message.
func (r request) checkPairs() error {
	var unanswered, used []string
	for i, m := range r.Messages {
		if m.Role != []string{"user", "assistant"}[i%2] || len(m.Content) == 0 {
			return fmt.Errorf("message %d is empty or out of turn", i)
		}
		for _, b := range m.Content {
			switch {
			case b.Type == "tool_result" && m.Role == "user" && slices.Contains(unanswered, b.ToolUseID):
				unanswered = slices.DeleteFunc(unanswered, func(id string) bool { return id == b.ToolUseID })
			case b.Type == "tool_result", m.Role == "user" && (!slices.Contains([]string{"text", "image", "document"}, b.Type) || len(unanswered) > 0):
				return fmt.Errorf("message %d has a block out of place: %s", i, b)
			case b.Type != "tool_use":
			case len(r.Tools) == 0, slices.Contains(used, b.ID), !word.MatchString(b.ID), !word.MatchString(b.Name), !strings.HasPrefix(string(b.Input), "{"):
				return fmt.Errorf("message %d has a malformed call: %s", i, b)
			default:
				unanswered, used = append(unanswered, b.ID), append(used, b.ID)
			}
		}
		if m.Role == "user" && len(unanswered) > 0 {
			return fmt.Errorf("message %d leaves %v unanswered", i, unanswered)
		}
	}
	return nil
}

// covered is what a signature binds: a reply, and all that came before it.
func (r request) covered(messages int, reply []block) string {
	r.Messages = r.Messages[:messages]
	return fmt.Sprint(r.blocks(), reply)
}

func (r request) checkThinking(signed map[string]string) error {
	for i, m := range r.Messages {
		at := slices.IndexFunc(m.Content, func(b block) bool { return b.Type == "thinking" })
		if at >= 0 && signed[m.Content[at].Signature] != r.covered(i, m.Content) {
			return fmt.Errorf("message %d, or something before it, changed after it was signed: %s", i, m.Content)
		}
	}
	return nil
}

// useCache stores the prefix at each breakpoint, and returns the longest that was
// stored before and ends at most twenty blocks ahead of one.
func (r request) useCache(cache map[string]bool) (hit int) {
	blocks := r.blocks()
	for i, b := range blocks {
		if b.CacheControl == nil {
			continue
		}
		for end := max(i-18, 1); end <= i+1; end++ {
			if cache[fmt.Sprint(blocks[:end])] {
				hit = max(hit, end)
			}
		}
		cache[fmt.Sprint(blocks[:i+1])] = true
	}
	return hit
}
