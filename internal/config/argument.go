package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// A keyword is a key of JSON Schema. A validator ignores a key that it does not
// know or that is meant for another type, and a limit that is ignored protects
// nothing: so both are errors here.
type keyword struct {
	value valueKind
	only  string // the type that it applies to, if not all
}

type valueKind int

const (
	aText valueKind = iota
	aNumber
	aBoolean
	aValue
	aFormat
	aSchema
	someTexts
	someTypes
	someValues
	someSchemas
	namedSchemas
)

var keywords = map[string]keyword{
	"type": {someTypes, ""}, "enum": {someValues, ""}, "const": {aValue, ""}, "default": {aValue, ""},
	"title": {aText, ""}, "description": {aText, ""}, "examples": {someValues, ""},
	"allOf": {someSchemas, ""}, "anyOf": {someSchemas, ""}, "oneOf": {someSchemas, ""}, "not": {aSchema, ""},
	"if": {aSchema, ""}, "then": {aSchema, ""}, "else": {aSchema, ""},

	"minLength": {aNumber, "string"}, "maxLength": {aNumber, "string"},
	"pattern": {aText, "string"}, "format": {aFormat, "string"},

	"minimum": {aNumber, "number"}, "exclusiveMinimum": {aNumber, "number"},
	"maximum": {aNumber, "number"}, "exclusiveMaximum": {aNumber, "number"}, "multipleOf": {aNumber, "number"},

	"items": {aSchema, "array"}, "prefixItems": {someSchemas, "array"}, "contains": {aSchema, "array"},
	"minItems": {aNumber, "array"}, "maxItems": {aNumber, "array"}, "uniqueItems": {aBoolean, "array"},

	"properties": {namedSchemas, "object"}, "patternProperties": {namedSchemas, "object"},
	"additionalProperties": {aSchema, "object"}, "propertyNames": {aSchema, "object"}, "required": {someTexts, "object"},
	"minProperties": {aNumber, "object"}, "maxProperties": {aNumber, "object"},
}

var (
	keywordNames = slices.Sorted(maps.Keys(keywords))
	jsonTypes    = []string{"string", "integer", "number", "boolean", "array", "object", "null"}
	// formats are those that the validator checks.
	formats = []string{
		"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6",
		"uri", "uri-reference", "uuid", "regex", "json-pointer", "semver",
	}
)

func readArguments(n *node) (args []approvals.Argument) {
	for _, entry := range n.entries() {
		entry.checkIdentifier()
		if entry.kind == null || entry.kind == scalar {
			entry.reject("expected a JSON Schema, such as {type: string}")
		}
		schema := readSchema(entry, nil, "optional")
		optional := entry.get("optional")
		arg := approvals.Argument{Name: entry.key, Optional: optional.boolean(entry.has("default"))}
		if !arg.Optional && entry.has("default") {
			optional.fail("an argument with a default is always optional; remove one of the two")
		}
		if !entry.failed {
			arg.Schema = schema
		}
		args = append(args, arg)
	}
	return args
}

// readSchema returns n as JSON. Types are those that an enclosing schema has
// declared for the same value.
func readSchema(n *node, types []string, otherKeys ...string) json.RawMessage {
	if n.kind == scalar {
		return encode(n.boolean(false))
	}
	if n.kind == null {
		n.reject("expected a JSON Schema, such as {type: string}")
	}
	n.object(slices.Concat(keywordNames, otherKeys)...)
	if n.has("type") {
		types = readTypes(n.get("type"))
	}
	schema := map[string]json.RawMessage{}
	for _, entry := range n.children {
		word, known := keywords[entry.key]
		switch {
		case !known:
		case entry.key == "required" && entry.kind == scalar:
			entry.fail("arguments are required unless they have `optional: true`; inside an object, list the required properties in [ ]")
		case word.only != "" && !allowsType(types, word.only) && !n.get("type").failed:
			entry.fail("this only limits a value of type %s, and would be ignored for any other; %s", word.only, typeAdvice(types, word.only))
		default:
			schema[entry.key] = readKeyword(entry, word, types)
		}
	}
	return encode(schema)
}

func readKeyword(n *node, word keyword, types []string) json.RawMessage {
	inner := types
	if word.only != "" {
		inner = nil // its schemas describe a part of the value
	}
	switch word.value {
	case aNumber:
		return n.number()
	case aBoolean:
		return encode(n.boolean(false))
	case aValue:
		return n.literal(types)
	case aFormat:
		return encode(n.name("format", formats))
	case aSchema:
		if n.key == "propertyNames" {
			inner = []string{"string"}
		}
		return readSchema(n, inner)
	case someTexts:
		return encodeEach(n.items(), func(item *node) json.RawMessage { return encode(item.text()) })
	case someTypes:
		if len(types) == 1 {
			return encode(types[0])
		}
		return encode(types)
	case someValues:
		if n.kind != rejected && (n.kind != sequence || len(n.children) == 0) {
			n.reject("expected a list of values, such as [low, high]")
		}
		return encodeEach(n.children, func(item *node) json.RawMessage { return item.literal(types) })
	case someSchemas:
		return encodeEach(n.items(), func(item *node) json.RawMessage { return readSchema(item, inner) })
	case namedSchemas:
		return encodeEntries(n.entries(), func(entry *node) json.RawMessage { return readSchema(entry, inner) })
	}
	text, ok := n.expanded(false) // not trimmed: a pattern's spaces count
	if ok && text == "" {
		n.fail("the value is empty; give one or remove the key")
	}
	return encode(text)
}

func readTypes(n *node) []string {
	for _, item := range n.children {
		if item.kind == null && item.written == "null" {
			item.kind = scalar // here it is the name of a type
		}
	}
	types := n.names("type", jsonTypes)
	if len(types) == 0 && !n.failed {
		n.fail("choose from %s", strings.Join(jsonTypes, ", "))
	}
	return types
}

func allowsType(types []string, want string) bool {
	return slices.Contains(types, want) || want == "number" && slices.Contains(types, "integer")
}

func typeAdvice(types []string, want string) string {
	if len(types) == 0 {
		return "add `type: " + want + "`"
	}
	return "change the type or remove the key"
}
