package importer

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/countersign-dev/countersign/internal/config"
)

// draftKeywords are in the order in which they are tried and written. Leaving one out
// only lets more through, which would not be so of what is inside a not or an if.
var draftKeywords = []string{
	"type", "enum", "const", "anyOf", "oneOf", "allOf", "minLength", "maxLength", "pattern", "format",
	"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
	"items", "minItems", "maxItems", "uniqueItems", "properties", "required", "additionalProperties",
	"minProperties", "maxProperties", "default",
}

// fields returns those of a schema's keywords that an argument can have.
func (d *schemaDrafter) fields(value any, path string, depth int) (fields []string) {
	schema, ok := d.enter(value, path, depth)
	if !ok {
		return nil
	}
	object, _ := value.(jsonObject)
	if ref, isRef := object["$ref"].(string); isRef {
		if slices.Contains(d.inside, ref) {
			d.lose(path+"*", "which contains itself")
			schema = jsonObject{"type": schema["type"]}
			maps.DeleteFunc(schema, func(_ string, value any) bool { return value == nil })
		}
		d.inside = append(d.inside, ref)
		defer func() { d.inside = d.inside[:len(d.inside)-1] }()
	}
	if d.openAPI {
		schema = d.fromOpenAPI(schema, path)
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
		if more := append(slices.Clip(fields), written+": "+text); text != "" && d.accepts(yamlMapping(more)) {
			fields, kept = more, append(kept, keyword)
		}
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if !slices.Contains(kept, keyword) && !d.ignores(keyword) {
			d.lose(path+keyword, "")
		} else if keyword == "oneOf" {
			d.lose(path+keyword, "which became anyOf, so a value may fit several choices")
		}
	}
	if text, _ := schema["description"].(string); depth > 0 { // an argument gathers its own
		fields = append(fields, d.description(text)...)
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

// mayBeRounded is true of a value with a number that was too large to be read exactly.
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

// accepts asks the configuration, once for each schema: a specification repeats most of them.
func (d *schemaDrafter) accepts(schema string) bool {
	const margin = 2 * (draftDepth + 2) // the nesting that may come to surround it
	if _, asked := d.accepted[schema]; !asked {
		d.accepted[schema] = config.AcceptsArgument(schema, margin)
	}
	return d.accepted[schema]
}
