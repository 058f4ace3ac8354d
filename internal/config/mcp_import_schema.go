package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// These bound what a schema that refers to itself can grow into.
const (
	draftDepth   = 4
	draftSchemas = 60
)

// draftKeywords are in the order in which they are tried and written. Leaving one out
// only lets more through, which would not be so of what is inside a not or an if.
var draftKeywords = []string{
	"type", "enum", "const", "anyOf", "minLength", "maxLength", "pattern", "format",
	"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
	"items", "minItems", "maxItems", "uniqueItems", "properties", "required", "additionalProperties", "default",
}

// A jsonObject is part of a server's schema, whose shape nothing has checked.
type jsonObject = map[string]any

// A schemaDrafter rewrites one tool's parameters as arguments.
type schemaDrafter struct {
	root jsonObject

	// These are for the argument in hand.
	budget int
	lossy  bool
}

func (d *schemaDrafter) argument(name string, schema any, optional bool) (text string) {
	d.budget, d.lossy = draftSchemas, false
	fields := d.fields(schema, 0)
	if optional {
		fields = append(fields, "optional: true")
	}
	if description, _ := d.resolve(schema)["description"].(string); description != "" {
		text = "      # " + comment(description) + "\n"
	}
	if d.lossy {
		text += "      # The server's schema says more than could be kept here.\n"
	}
	return text + "      " + name + ": " + yamlMapping(fields) + "\n"
}

// fields returns those of a schema's keywords that an argument can have.
func (d *schemaDrafter) fields(value any, depth int) (fields []string) {
	if d.budget--; d.budget < 0 || depth > draftDepth {
		d.lossy = true
		return nil
	}
	schema := d.resolve(value)
	for _, keyword := range draftKeywords {
		if _, given := schema[keyword]; !given || keyword == "default" && schema[keyword] == nil {
			continue
		}
		text := d.value(schema, keyword, depth)
		if more := append(slices.Clip(fields), keyword+": "+text); text != "" && acceptsArgument(yamlMapping(more)) {
			fields = more
		} else if d.lossy = true; keyword == "properties" {
			break // additionalProperties would now forbid them
		}
	}
	for keyword := range schema {
		prose := slices.Contains([]string{"description", "title", "examples", "$schema", "$comment"}, keyword)
		d.lossy = d.lossy || !prose && !slices.Contains(draftKeywords, keyword)
	}
	return fields
}

// value returns "" for a keyword that would mean something else without its neighbours.
func (d *schemaDrafter) value(schema jsonObject, keyword string, depth int) string {
	inner := func(value any) string { return yamlMapping(d.fields(value, depth+1)) }
	value := schema[keyword]
	switch keyword {
	case "items":
		if _, one := value.(jsonObject); !one || schema["prefixItems"] != nil {
			return ""
		}
		return inner(value)
	case "additionalProperties":
		if schema["patternProperties"] != nil {
			return ""
		}
		if _, isSchema := value.(jsonObject); isSchema {
			return inner(value)
		}
	case "anyOf":
		choices, _ := value.([]any)
		return yamlSequence(choices, inner)
	case "properties":
		properties, _ := value.(jsonObject)
		return yamlObject(properties, inner)
	}
	return yamlValue(value)
}

// resolve follows references within the tool's own schema, and no others.
func (d *schemaDrafter) resolve(value any) jsonObject {
	schema, _ := value.(jsonObject)
	for range draftDepth {
		ref, _ := schema["$ref"].(string)
		path, local := strings.CutPrefix(ref, "#/")
		if !local {
			break
		}
		target := d.root
		for step := range strings.SplitSeq(path, "/") {
			target, _ = target[step].(jsonObject)
		}
		if target == nil {
			break
		}
		merged := maps.Clone(schema)
		delete(merged, "$ref")
		maps.Copy(merged, target)
		schema = merged
	}
	return schema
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
