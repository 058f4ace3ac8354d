package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// types is a set of JSON types.
type types uint8

const (
	stringType types = 1 << iota
	integerType
	fractionType // a number that is not written as an integer
	booleanType
	arrayType
	objectType
	nullType

	numberType = integerType | fractionType
	anyType    = nullType<<1 - 1
)

var typesByName = map[string]types{
	"string": stringType, "integer": integerType, "number": numberType, "boolean": booleanType,
	"array": arrayType, "object": objectType, "null": nullType,
}

func (t types) has(other types) bool { return t&other != 0 }

// names gives the fewest names that cover the set.
func (t types) names() (names []string) {
	if t.has(fractionType) {
		names, t = append(names, "number"), t&^numberType
	}
	for _, name := range []string{"string", "integer", "boolean", "array", "object", "null"} {
		if t.has(typesByName[name]) {
			names = append(names, name)
		}
	}
	return names
}

// typeOf takes a valid JSON value.
func typeOf(value json.RawMessage) types {
	switch jsontext.Value(value).Kind() {
	case '"':
		return stringType
	case '[':
		return arrayType
	case '{':
		return objectType
	case 'n':
		return nullType
	case 't', 'f':
		return booleanType
	default:
		if strings.ContainsAny(string(value), ".eE") {
			return fractionType
		}
		return integerType
	}
}

func typesOfValues(values []json.RawMessage) (all types) {
	for _, value := range values {
		all |= typeOf(value)
	}
	return all
}

// UnmarshalJSON reads a schema's "type": one name or a list of names.
func (t *types) UnmarshalJSON(data []byte) error {
	names := []string{""}
	if json.Unmarshal(data, &names[0]) != nil {
		if err := json.Unmarshal(data, &names); err != nil {
			return err
		}
	}
	for _, name := range names {
		*t |= typesByName[name]
	}
	return nil
}

// A schema is what a JSON Schema says about types. It accepts all that the whole schema
// accepts, and may accept more. Nil accepts everything.
type schema struct {
	Type                 types
	Enum                 []json.RawMessage
	Const                json.RawMessage
	AllOf, AnyOf, OneOf  []*schema
	Properties           map[string]*schema
	PatternProperties    map[string]*schema
	AdditionalProperties *schema
	PrefixItems          []*schema
	Items                *schema

	never bool
}

// UnmarshalJSON also reads the schemas true and false.
func (s *schema) UnmarshalJSON(data []byte) error {
	if typeOf(data) == booleanType {
		s.never = string(data) == "false"
		return nil
	}
	type keywords schema
	return json.Unmarshal(data, (*keywords)(s))
}

// types returns the types that a value can have.
func (s *schema) types() types {
	if s == nil {
		return anyType
	} else if s.never {
		return 0
	}
	limits := []types{s.Type, typesOfValues(s.Enum)}
	if s.Const != nil {
		limits = append(limits, typeOf(s.Const))
	}
	allowed := anyType
	for _, limit := range limits {
		if limit.has(fractionType) {
			limit |= numberType // 1 equals 1.0
		}
		if limit != 0 {
			allowed &= limit
		}
	}
	for _, part := range s.AllOf {
		allowed &= part.types()
	}
	for _, choices := range [][]*schema{s.AnyOf, s.OneOf} {
		var either types
		for _, choice := range choices {
			either |= choice.types()
		}
		if len(choices) > 0 {
			allowed &= either
		}
	}
	return allowed
}

// property returns the schema of an object's member.
func (s *schema) property(name string) *schema {
	return s.inside(objectType, func(s *schema) *schema {
		if own, listed := s.Properties[name]; listed || len(s.PatternProperties) > 0 {
			return own
		}
		return s.AdditionalProperties
	})
}

// item returns the schema of a list's item.
func (s *schema) item(i int) *schema {
	return s.inside(arrayType, func(s *schema) *schema {
		if i < len(s.PrefixItems) {
			return s.PrefixItems[i]
		}
		return s.Items
	})
}

// inside combines what s and all its branches say about one part of a list or an object.
func (s *schema) inside(container types, part func(*schema) *schema) *schema {
	if s == nil {
		return nil
	} else if !s.types().has(container) {
		return &schema{never: true}
	}
	each := func(branches []*schema) (parts []*schema) {
		for _, branch := range branches {
			parts = append(parts, branch.inside(container, part))
		}
		return parts
	}
	if len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) == 0 {
		return part(s)
	}
	return &schema{AllOf: slices.Concat(each(s.AllOf), []*schema{part(s)}), AnyOf: each(s.AnyOf), OneOf: each(s.OneOf)}
}
