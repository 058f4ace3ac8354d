package chat

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// mendArguments corrects the slips in a call that have only one reading. It changes only
// values whose type the schema rules out. The server then checks the result like any
// other arguments, and refuses what was left alone.
func mendArguments(call Call, tools []Tool) string {
	value := json.RawMessage(strings.TrimSpace(call.Arguments))
	if slices.Contains([]string{"", "null", "[]", `""`}, string(value)) {
		return "{}"
	}
	var root schema
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == call.Name })
	// IsValid refuses a repeated name, which decoding would hide.
	if i < 0 || !jsontext.Value(value).IsValid() || json.Unmarshal(tools[i].Schema, &root) != nil {
		return call.Arguments
	}
	var m mender
	if value = m.mend(value, &root); tools[i].plan {
		value = m.mendSteps(value, tools)
	}
	if !m.changed {
		return call.Arguments
	}
	return string(value)
}

type mender struct{ changed bool }

func (m *mender) mend(value json.RawMessage, s *schema) json.RawMessage {
	if s == nil {
		return value
	}
	allowed := s.types()
	if !allowed.has(typeOf(value)) {
		meant, ok := reread(value)
		if !ok || !allowed.has(typeOf(meant)) {
			return value
		}
		value, m.changed = meant, true
	}
	switch typeOf(value) {
	case objectType:
		return editMembers(value, func(members map[string]json.RawMessage) {
			for name, member := range members {
				members[name] = m.mend(member, s.property(name))
			}
		})
	case arrayType:
		return editItems(value, func(i int, item json.RawMessage) json.RawMessage { return m.mend(item, s.item(i)) })
	default:
		return value
	}
}

// In much of the world, 24.000 is twenty-four thousand.
var groupedDigits = regexp.MustCompile(`^-?[1-9][0-9]{0,2}\.[0-9]{3}$`)

// reread gives the one other value that a model can have meant: the JSON inside a
// string, or an integer's digits as a string.
func reread(value json.RawMessage) (meant json.RawMessage, ok bool) {
	var text string
	if typeOf(value) == integerType {
		return mustMarshal(string(value)), true
	} else if json.Unmarshal(value, &text) != nil {
		return nil, false
	}
	text = strings.TrimSpace(text)
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		text = lower
	}
	return json.RawMessage(text), jsontext.Value(text).IsValid() && !groupedDigits.MatchString(text)
}
