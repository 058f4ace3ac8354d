package importer

import (
	"maps"
	"slices"
)

// openAPIAnnotations limit no value, or are dealt with before a schema is written.
var openAPIAnnotations = []string{
	"deprecated", "discriminator", "externalDocs", "xml", "readOnly", "writeOnly", "nullable", "collectionFormat",
}

func isOpenAPIAnnotation(keyword string) bool {
	return isExtension(keyword) || slices.Contains(openAPIAnnotations, keyword)
}

// emptyFormats allow whatever an argument of their type can be.
var emptyFormats = []string{"int64", "double", "float", "password"}

// fromOpenAPI turns one level of an OpenAPI schema into JSON Schema for a request.
func (d *schemaDrafter) fromOpenAPI(source jsonObject, path string) jsonObject {
	schema := maps.Clone(source)
	if format, _ := schema["format"].(string); slices.Contains(emptyFormats, format) {
		delete(schema, "format")
	}
	for flag, limit := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if exclusive, isFlag := schema[flag].(bool); isFlag {
			if delete(schema, flag); exclusive && schema[limit] != nil {
				schema[flag] = schema[limit]
				delete(schema, limit)
			}
		}
	}
	switch { // specifications often leave out a type that goes without saying
	case schema["type"] != nil:
	case schema["properties"] != nil:
		schema["type"] = "object"
	case schema["items"] != nil:
		schema["type"] = "array"
	}
	// A whole argument that is null counts as not given, so only its parts can be null.
	if name, one := schema["type"].(string); one && name != "null" && isNullable(schema) && path != "" {
		schema["type"] = []any{name, "null"}
	}
	if values, _ := schema["enum"].([]any); slices.Contains(values, nil) {
		schema["enum"] = slices.DeleteFunc(slices.Clone(values), func(value any) bool { return value == nil })
		if path != "" {
			d.lose(path+"enum/null", "")
		}
	}
	properties, _ := schema["properties"].(jsonObject)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !d.isReadOnly(properties[name]) {
			continue
		}
		d.lose(path+"properties/"+name, "which only the service sets")
		schema["properties"] = without(schema["properties"].(jsonObject), name)
		if required, ok := schema["required"].([]any); ok {
			schema["required"] = slices.DeleteFunc(slices.Clone(required), func(item any) bool { return item == name })
		}
	}
	return schema
}

func isNullable(schema jsonObject) bool {
	return schema["nullable"] == true || schema["x-nullable"] == true
}

// parts returns a schema and those that it combines with these keywords.
func (d *schemaDrafter) parts(schema any, keywords ...string) []jsonObject {
	found := []jsonObject{d.resolve(schema)}
	for i := 0; i < len(found) && len(found) < draftSchemas; i++ {
		for _, keyword := range keywords {
			list, _ := found[i][keyword].([]any)
			for _, part := range list {
				found = append(found, d.resolve(part))
			}
		}
	}
	return found
}

func (d *schemaDrafter) isReadOnly(schema any) bool {
	return slices.ContainsFunc(d.parts(schema, "allOf"), func(part jsonObject) bool { return part["readOnly"] == true })
}

// mayBe reports whether a schema names this type, or one of its choices does.
func (d *schemaDrafter) mayBe(schema any, name string) bool {
	return slices.ContainsFunc(d.parts(schema, "allOf", "anyOf", "oneOf"), func(part jsonObject) bool {
		types, _ := part["type"].([]any)
		return part["type"] == name || slices.Contains(types, any(name)) ||
			name == "null" && isNullable(part) || name == "array" && part["items"] != nil || name == "object" && part["properties"] != nil
	})
}
