package config

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/countersign-dev/countersign/approvals"
)

// These bound what a schema that refers to itself can grow into.
const (
	draftDepth   = 6
	draftSchemas = 60
)

// draftKeywords are in the order in which they are tried and written. Leaving one out
// only lets more through, which would not be so of what is inside a not or an if.
var draftKeywords = []string{
	"type", "enum", "const", "anyOf", "oneOf", "allOf", "minLength", "maxLength", "pattern", "format",
	"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
	"items", "minItems", "maxItems", "uniqueItems", "properties", "required", "additionalProperties",
	"minProperties", "maxProperties", "default",
}

// ignoredKeywords limit no value: they are prose, or are reached through a $ref.
var ignoredKeywords = []string{"description", "title", "examples", "example", "$schema", "$comment", "$id", "$defs", "definitions"}

// A jsonObject is part of a server's schema, whose shape nothing has checked.
type jsonObject = map[string]any

// A schemaDrafter rewrites one tool's parameters as arguments, and notes what it loses.
type schemaDrafter struct {
	root jsonObject

	// These are for the tool's root, and then for each argument.
	budget int
	lost   []string
}

func (d *schemaDrafter) start() { d.budget, d.lost = draftSchemas, nil }

// lose notes a part of the schema that the draft lacks. The path is the server's text, and detail is ours.
func (d *schemaDrafter) lose(path, detail string) {
	note := "# Not kept: " + comment(path)
	if detail != "" {
		note += ", " + detail
	}
	d.lost = appendNew(d.lost, note)
}

func (d *schemaDrafter) notes(indent string) (text string) {
	for _, note := range d.lost {
		text += indent + note + "\n"
	}
	return text
}

// enter returns a schema with its references followed, or notes why it cannot be read.
func (d *schemaDrafter) enter(value any, path string, depth int) (schema jsonObject, ok bool) {
	d.budget--
	_, isObject := value.(jsonObject)
	switch {
	case value == true:
	case !isObject:
		d.lose(path+"*", "which is not a schema that allows a value")
	case d.budget < 0 || depth > draftDepth:
		d.lose(path+"*", "which is too deep or too large")
	default:
		return d.resolve(value), true
	}
	return nil, false
}

func (d *schemaDrafter) argument(name string, p parameter) (text string) {
	d.start()
	schema := p.schema()
	if resolved := d.resolve(schema); len(p.schemas) == 0 && resolved["default"] != nil {
		d.lose("default", "which would be sent with the other forms of the call too")
		resolved = maps.Clone(resolved)
		delete(resolved, "default")
		schema = resolved
	}
	fields := d.fields(schema, "", 0)
	if !p.required {
		fields = append(fields, "optional: true")
	}
	for _, description := range d.descriptions(p) {
		text += "      # " + comment(description) + "\n"
	}
	return text + d.notes("      ") + "      " + name + ": " + yamlMapping(fields) + "\n"
}

// descriptions are those of a parameter and of its alternatives.
func (d *schemaDrafter) descriptions(p parameter) (texts []string) {
	for _, schema := range slices.Concat(p.schemas, p.conditional) {
		choices, _ := d.resolve(schema)["anyOf"].([]any)
		for _, described := range slices.Concat([]any{schema}, choices) {
			text, _ := d.resolve(described)["description"].(string)
			texts = appendNew(texts, text)
		}
	}
	return texts
}

// fields returns those of a schema's keywords that an argument can have.
func (d *schemaDrafter) fields(value any, path string, depth int) (fields []string) {
	schema, ok := d.enter(value, path, depth)
	if !ok {
		return nil
	}
	var kept []string
	for _, keyword := range draftKeywords {
		_, given := schema[keyword]
		switch {
		case !given:
			continue
		case keyword == "default" && schema[keyword] == nil: // the same as leaving the argument out
			kept = append(kept, keyword)
			continue
		case keyword == "additionalProperties" && schema["properties"] != nil && !slices.Contains(kept, "properties"):
			continue // it would forbid the properties that were lost
		case keyword == "oneOf" && slices.Contains(kept, "anyOf"):
			continue
		}
		// Choices that have lost a keyword may overlap, and oneOf would then refuse a good value.
		written := keyword
		if keyword == "oneOf" {
			written = "anyOf"
		}
		text := d.value(schema, keyword, path+keyword+"/", depth)
		if more := append(slices.Clip(fields), written+": "+text); text != "" && acceptsArgument(yamlMapping(more)) {
			fields, kept = more, append(kept, keyword)
		}
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if !slices.Contains(kept, keyword) && !slices.Contains(ignoredKeywords, keyword) {
			d.lose(path+keyword, "")
		} else if keyword == "oneOf" {
			d.lose(path+keyword, "which became anyOf, so a value may fit several choices")
		}
	}
	return fields
}

// value returns "" for a keyword that would mean something else in the draft.
func (d *schemaDrafter) value(schema jsonObject, keyword, path string, depth int) string {
	inner := func(value any, path string) string { return yamlMapping(d.fields(value, path, depth+1)) }
	value := schema[keyword]
	switch keyword {
	case "items":
		if _, one := value.(jsonObject); !one || schema["prefixItems"] != nil {
			return ""
		}
		return inner(value, path)
	case "additionalProperties":
		if schema["patternProperties"] != nil {
			return ""
		}
		if _, isSchema := value.(jsonObject); isSchema {
			return inner(value, path)
		}
	case "anyOf", "oneOf", "allOf":
		parts, _ := value.([]any)
		if len(parts) == 0 {
			return ""
		}
		i := -1
		return yamlSequence(parts, func(part any) string { i++; return inner(part, path+strconv.Itoa(i)+"/") })
	case "properties":
		properties, ok := value.(jsonObject)
		if !ok {
			return ""
		}
		return yamlObject(properties, func(name string) string { return inner(properties[name], path+name+"/") })
	}
	if mayBeRounded(value) {
		return ""
	}
	return yamlValue(value)
}

// mayBeRounded is true of a value with a number that the MCP client could not read exactly.
func mayBeRounded(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) >= 1<<53
	case []any:
		return slices.ContainsFunc(value, mayBeRounded)
	case jsonObject:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), mayBeRounded)
	}
	return false
}

// acceptsArgument asks the very code that will read the pasted file.
func acceptsArgument(schema string) bool {
	const margin = 2 * (draftDepth + 2) // the nesting that may come to surround it
	l := &loader{opts: Options{Getenv: func(string) (string, bool) { return "", false }}}
	root := l.parseYAML("", []byte("x: "+schema))
	if root == nil || root.height() > maxNesting-margin {
		return false
	}
	_, flaws := approvals.Compile(approvals.Definition{Arguments: readArguments(root)})
	return len(l.problems) == 0 && !slices.ContainsFunc(flaws, func(f approvals.Flaw) bool { return f.Path[0] == "args" })
}

func (n *node) height() (height int) {
	for _, child := range n.children {
		height = max(height, 1+child.height())
	}
	return height
}
