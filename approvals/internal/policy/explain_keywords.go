package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// complaint is the rest of a sentence that begins with the name of a value.
func (m misfit) complaint(failure *jsonschema.ValidationError) string {
	_, value := m.locate(failure.InstanceLocation)
	switch k := failure.ErrorKind.(type) {
	case *kind.Type:
		return wrongType(k.Want, value)
	case *kind.Enum:
		return "must be " + choices(k.Want)
	case *kind.Const:
		return "must be " + choices([]any{k.Want})
	case *kind.Minimum:
		return wrongNumber("at least", k.Want, k.Got)
	case *kind.Maximum:
		return wrongNumber("at most", k.Want, k.Got)
	case *kind.ExclusiveMinimum:
		return wrongNumber("more than", k.Want, k.Got)
	case *kind.ExclusiveMaximum:
		return wrongNumber("less than", k.Want, k.Got)
	case *kind.MultipleOf:
		return wrongNumber("a multiple of", k.Want, k.Got)
	case *kind.MinLength:
		return wrongCount("at least", k.Want, "character", k.Got)
	case *kind.MaxLength:
		return wrongCount("at most", k.Want, "character", k.Got)
	case *kind.MinItems:
		return wrongCount("at least", k.Want, "item", k.Got)
	case *kind.MaxItems:
		return wrongCount("at most", k.Want, "item", k.Got)
	case *kind.MinProperties:
		return wrongCount("at least", k.Want, "field", k.Got)
	case *kind.MaxProperties:
		return wrongCount("at most", k.Want, "field", k.Got)
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.Format:
		if wrong, ok := errors.AsType[*syntax.Error](k.Err); ok {
			return fmt.Sprintf("must be %s (%s)", formatWords[k.Want], wrong.Code)
		}
		return "must be " + cmp.Or(formatWords[k.Want], "in the format "+k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item, but items %d and %d are the same", k.Duplicates[0]+1, k.Duplicates[1]+1)
	case *kind.Contains:
		return "must have an item that is " + describeSchema(m.keyword(failure, "contains"))
	case *kind.Required:
		return "must have " + fieldNames(k.Missing, "and")
	case *kind.AdditionalProperties:
		return "must not have " + fieldNames(slices.Sorted(slices.Values(k.Properties)), "or")
	case *kind.PropertyNames:
		name := misfit{"its name", k.Property, m.schema}
		reasons := name.explain(&jsonschema.ValidationError{ErrorKind: &kind.Group{}, Causes: failure.Causes})
		return fmt.Sprintf("must not have the field %.60q (%s)", k.Property, strings.Join(reasons, ", and "))
	case *kind.FalseSchema:
		return "must be left out"
	case *kind.Not:
		return "must not be " + describeSchema(m.keyword(failure, "not"))
	case *kind.AnyOf:
		return m.alternatives(failure)
	case *kind.OneOf:
		if len(k.Subschemas) == 2 {
			return fmt.Sprintf("must fit exactly one of its allowed forms, but fits forms %d and %d", k.Subschemas[0]+1, k.Subschemas[1]+1)
		}
		return m.alternatives(failure)
	}
	// Only an action that is defined in Go can use the other keywords.
	return "does not fit its schema (" + failure.ErrorKind.LocalizedString(message.NewPrinter(language.English)) + ")"
}

var typeWords = map[string]string{
	"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "an object", "null": "null",
}

var formatWords = map[string]string{
	"date":          "a date such as 2027-01-31",
	"time":          "a time with its zone, such as 09:30:00Z",
	"date-time":     "a date and time with its zone, such as 2027-01-31T09:30:00Z",
	"duration":      "an ISO 8601 duration such as PT15M or P3D",
	"email":         "an e-mail address such as name@example.com",
	"hostname":      "a host name such as db.example.com",
	"ipv4":          "an IPv4 address such as 192.0.2.1",
	"ipv6":          "an IPv6 address such as 2001:db8::1",
	"uri":           "a whole address such as https://example.com/page",
	"uri-reference": "an address or a path such as /page",
	"uuid":          "a UUID such as 123e4567-e89b-12d3-a456-426614174000",
	"regex":         "a valid regular expression",
	"json-pointer":  "a JSON pointer such as /items/0",
	"semver":        "a version such as 1.4.2",
}

func typeNames(types []string) string {
	var names []string
	for _, t := range types {
		if !slices.Contains(names, typeWords[t]) {
			names = append(names, typeWords[t])
		}
	}
	return series(names, "or")
}

func wrongType(want []string, value any) string {
	var is string
	switch value.(type) {
	case string:
		is = typeWords["string"]
	case []any:
		is = typeWords["array"]
	case jsonvalue.Object:
		is = typeWords["object"]
	case int64, float64:
		is = "the number " + jsonvalue.Display(value)
	default:
		is = jsonvalue.Display(value)
	}
	return "must be " + typeNames(want) + ", but is " + is
}

func wrongNumber(relation string, want, got *big.Rat) string {
	exactly := func(n *big.Rat) string {
		digits, _ := n.FloatPrec()
		return n.FloatString(digits)
	}
	return fmt.Sprintf("must be %s %s, but is %s", relation, exactly(want), exactly(got))
}

func wrongCount(relation string, want int, thing string, got int) string {
	if want != 1 {
		thing += "s"
	}
	return fmt.Sprintf("must have %s %d %s, but has %d", relation, want, thing, got)
}

func choices(values []any) string {
	var all []string
	for _, value := range values {
		all = append(all, string(jsonvalue.Canonical(value)))
	}
	return series(all, "or")
}

func fieldNames(names []string, conjunction string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) == 1 {
		return "the field " + quoted[0]
	}
	return "the fields " + series(quoted, conjunction)
}

// series writes "a, b or c", and counts the end of a long list.
func series(items []string, conjunction string) string {
	const most = 20
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("%d more", len(items)-most))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

// describeSchema words a schema of one simple keyword, and quotes any other.
func describeSchema(schema any) string {
	keywords, _ := schema.(jsonvalue.Object)
	if len(keywords) == 1 || len(keywords) == 2 && keywords["type"] != nil {
		if values, ok := keywords["enum"].([]any); ok {
			return choices(values)
		} else if value, ok := keywords["const"]; ok {
			return choices([]any{value})
		} else if pattern, ok := keywords["pattern"].(string); ok {
			return "text that matches the pattern " + pattern
		} else if name, ok := keywords["type"].(string); ok && len(keywords) == 1 {
			return typeWords[name]
		}
	}
	return "a value that fits the schema " + string(jsonvalue.Canonical(schema))
}
