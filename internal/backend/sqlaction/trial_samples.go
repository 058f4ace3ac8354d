package sqlaction

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A sample is a value that an argument's schema allows.
type sample struct {
	value any
	kind  sampleKind
}

type sampleKind int

const (
	listed  sampleKind = iota // the schema names this very value
	typical                   // if it fails, so do all like it
	extreme                   // others may work even if it fails
)

// A schema is the part of JSON Schema from which samples are made.
type schema struct {
	Type                         json.RawMessage
	Enum                         []any
	Const, Default               any
	Format, Pattern              string
	Minimum, Maximum, MultipleOf json.Number
	MaxLength                    int
	Items                        *schema
	AllOf, AnyOf, OneOf          []schema
}

// UnmarshalJSON allows for true and false, which are schemas too, and keeps numbers exact.
func (s *schema) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	type fields schema
	dec := json.NewDecoder(strings.NewReader(string(data)))
	dec.UseNumber()
	return dec.Decode((*fields)(s))
}

// withNumbers makes a sample's numbers ones that [encode] writes with all their digits.
func withNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		return jsontext.Value(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = withNumbers(item)
		}
		return list
	}
	return value
}

var formatSamples = map[string]string{
	"uuid": "0b9f0a4e-1c3d-4e5f-8a7b-9c0d1e2f3a4b", "date": "2030-01-02", "time": "03:04:05Z", "date-time": "2030-01-02T03:04:05Z",
	"duration": "P1D", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "email": "a@example.com", "hostname": "example.com", "uri": "https://example.com/",
}

func (s schema) samples() (samples []sample) {
	for _, value := range slices.Concat(s.Enum, []any{s.Const, s.Default}) {
		if value != nil {
			samples = append(samples, sample{value, listed})
		}
	}
	// Each branch narrows the rest of the schema, so only the branches are tried.
	branches := slices.Concat(s.AllOf, s.AnyOf, s.OneOf)
	for _, branch := range branches {
		samples = append(samples, branch.samples()...)
	}
	if s.Enum != nil || s.Const != nil || branches != nil {
		return samples
	}
	is := func(name string) bool { return strings.Contains(string(s.Type), `"`+name+`"`) }
	if is("integer") || is("number") {
		samples = append(samples, sample{s.wholeSample(), typical})
		for _, bound := range []json.Number{s.Minimum, s.Maximum} {
			if bound != "" {
				samples = append(samples, sample{bound, extreme})
			}
		}
	}
	if is("number") {
		samples = append(samples, sample{cmp.Or(s.MultipleOf, "1.5"), extreme})
	}
	if is("boolean") {
		samples = append(samples, sample{true, typical})
	}
	if is("object") {
		samples = append(samples, sample{map[string]any{"key": "value"}, typical})
	}
	if is("array") {
		samples = append(samples, sample{[]any{}, typical})
		for _, item := range cmp.Or(s.Items, &schema{}).samples() {
			samples = append(samples, sample{[]any{item.value}, item.kind})
		}
	}
	if is("string") || s.Type == nil {
		samples = append(samples, s.stringSample())
	}
	return samples
}

// wholeSample is 2, which is no boolean, or the nearest whole number that the bounds allow.
func (s schema) wholeSample() float64 {
	n := 2.0
	if most, err := s.Maximum.Float64(); err == nil {
		n = min(n, math.Floor(most))
	}
	if least, err := s.Minimum.Float64(); err == nil {
		n = max(n, math.Ceil(least))
	}
	return n
}

func (s schema) stringSample() sample {
	if text, known := formatSamples[s.Format]; known {
		return sample{text, typical}
	}
	if re, err := syntax.Parse(s.Pattern, syntax.Perl); err == nil && s.Pattern != "" {
		return sample{matching(re.Simplify()), extreme}
	}
	const longest = 1 << 16
	return sample{strings.Repeat("x", min(cmp.Or(s.MaxLength, 3), longest)), extreme}
}

// matching returns a short text that re matches. It prefers the digit 1, which suits dates and IDs alike.
func matching(re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if text = string(bounds[1]); bounds[0] <= '1' && '1' <= bounds[1] {
				return "1"
			}
		}
	case syntax.OpConcat:
		for _, part := range re.Sub {
			text += matching(part)
		}
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus, syntax.OpStar:
		return matching(re.Sub[0])
	default: // an anchor, or a part that may be left out
	}
	return text
}
