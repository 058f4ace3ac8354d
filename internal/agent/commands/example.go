package commands

import (
	"bytes"
	"encoding/json"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign-dev/countersign/approvals"
)

// maxExample is the longest example worth copying, in bytes.
const maxExample = 300

// example offers a whole command, or "" if it can make none. People send an example as it
// stands, so a read comes first, and a write carries a warning.
func example(actions []*approvals.Action) string {
	for _, writes := range []bool{false, true} {
		for _, a := range actions {
			if a.Writes() != writes {
				continue
			}
			command, ok := exampleCommand(a.Name(), a.Schema())
			if !ok {
				continue
			}
			var note string
			if command != a.Name() {
				note = "Its values are only samples, so you may need your own. "
			}
			if writes {
				note += "It asks for a real change."
			}
			return strings.TrimSpace("To try a command, reply with:\n\n```\n" + command + "\n```\n\n" + note)
		}
	}
	return ""
}

// exampleCommand fills in the required arguments. It reads the command back as if it had
// been typed, and reports whether the schema takes it.
func exampleCommand(action string, rawSchema json.RawMessage) (string, bool) {
	var s schema
	_ = json.Unmarshal(rawSchema, &s) // a property of another form is left untyped
	var arguments string
	for _, name := range s.Required {
		arguments += " " + name + "=" + quote(s.Properties[name].sample())
	}
	if len(arguments) > maxExample || strings.ContainsFunc(arguments, func(r rune) bool { return r == '`' || !unicode.IsPrint(r) }) {
		return "", false
	}
	parsed, err := s.parse(arguments)
	return action + arguments, err == nil && fits(rawSchema, parsed)
}

func quote(value string) string {
	if value != "" && !strings.ContainsAny(value, ` *_~"'“”„‘`) {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}

func fits(rawSchema json.RawMessage, arguments string) bool {
	const location = "countersign:arguments"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no $ref reaches a file or a host
	compiler.AssertFormat()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(rawSchema))
	if err != nil || compiler.AddResource(location, document) != nil {
		return false
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return false
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(arguments))
	return err == nil && compiled.Validate(value) == nil
}

var formatSamples = map[string]string{
	"date": "2027-01-31", "date-time": "2027-01-31T09:30:00Z", "email": "name@example.com",
	"hostname": "example.com", "uri": "https://example.com/", "uuid": "123e4567-e89b-12d3-a456-426614174000",
}

// sample is a value as someone would type it: the operator's if there is one, or else a guess.
func (p property) sample() string {
	if given := slices.Concat(p.Examples, p.Enum); len(given) > 0 {
		return typed(given[0])
	}
	switch {
	case p.Const != nil:
		return typed(p.Const)
	case p.Pattern != "":
		pattern, err := syntax.Parse(p.Pattern, syntax.Perl)
		if err != nil {
			return ""
		}
		return shortMatch(pattern.Simplify())
	case p.Format != "":
		return formatSamples[p.Format]
	case p.takes("string"):
		return "example"
	case p.takes("boolean"):
		return "false"
	case p.takes("array") && p.Items != nil:
		return "[" + string(p.Items.encode(p.Items.sample())) + "]"
	case p.Minimum != "" && p.Minimum != "0":
		return p.Minimum.String()
	}
	return "1"
}

func typed(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// shortMatch returns a short text that a simplified pattern is likely to match. It prefers 1
// to other characters, since that is where IDs begin.
func shortMatch(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "1"
	case syntax.OpCharClass:
		for _, liked := range "1aA" {
			for bounds := range slices.Chunk(pattern.Rune, 2) {
				if bounds[0] <= liked && liked <= bounds[1] {
					return string(liked)
				}
			}
		}
		return string(pattern.Rune[:min(1, len(pattern.Rune))])
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return shortMatch(pattern.Sub[0])
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range pattern.Sub {
			text.WriteString(shortMatch(part))
		}
		return text.String()
	}
	return "" // an anchor, or a part that may be left out
}
