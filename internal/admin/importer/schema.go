package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/moreslices"
)

// These bound what a schema that refers to itself can grow into.
const (
	draftDepth   = 6
	draftSchemas = 60
)

// ignoredKeywords limit no value: they are prose, or are reached through a $ref.
var ignoredKeywords = []string{"description", "title", "examples", "example", "$schema", "$comment", "$id", "$defs", "definitions"}

// A jsonObject is part of a source's schema, whose shape nothing has checked.
type jsonObject = map[string]any

// A schemaDrafter rewrites a source's parameters as arguments, and notes what it loses.
type schemaDrafter struct {
	// root is what references point into.
	root jsonObject
	// openAPI is true if schemas are in that dialect, and describe if descriptions are kept.
	openAPI, describe bool
	accepted          map[string]bool

	// These are for one list of parameters, or one argument.
	budget int
	lost   []string
	inside []string // the references that led here
}

func (d *schemaDrafter) start() { d.budget, d.lost = draftSchemas, nil }

func (d *schemaDrafter) lose(path, detail string) {
	d.lost = moreslices.AppendNew(d.lost, notKept(path, detail))
}

// notKept notes a part of the source that the draft lacks. The path is the source's text, and detail is ours.
func notKept(path, detail string) string {
	if detail != "" {
		detail = ", " + detail
	}
	return "Not kept: " + comment(path) + detail
}

func (d *schemaDrafter) ignores(keyword string) bool {
	return slices.Contains(ignoredKeywords, keyword) || d.openAPI && isOpenAPIAnnotation(keyword)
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

// argument returns p's schema as YAML.
func (d *schemaDrafter) argument(p parameter) string {
	d.start()
	schema := p.schema()
	if d.servicesDefault(p) != nil {
		schema = without(d.resolve(schema), "default")
	} else if resolved := d.resolve(schema); len(p.schemas) == 0 && resolved["default"] != nil {
		d.lose("default", "which would be sent with the other forms of the call too")
		schema = without(resolved, "default")
	}
	fields := d.fields(schema, "", 0)
	if !p.required {
		fields = append(fields, "optional: true")
	}
	return yamlMapping(append(fields, d.description(d.descriptions(p)...)...))
}

// servicesDefault is one that is left to the service. As the argument's own it would always
// be sent, and in an update it would overwrite what is there.
func (d *schemaDrafter) servicesDefault(p parameter) any {
	if !d.openAPI || p.required {
		return nil
	}
	return d.resolve(p.schema())["default"]
}

func without(schema jsonObject, keywords ...string) jsonObject {
	schema = maps.Clone(schema)
	for _, keyword := range keywords {
		delete(schema, keyword)
	}
	return schema
}

// description returns that field, if it is wanted and there is one.
func (d *schemaDrafter) description(texts ...string) []string {
	if text := prose(strings.Join(texts, " ")); d.describe && text != "" {
		return []string{"description: " + yamlText(text)}
	}
	return nil
}

// descriptions are those of a parameter and of its alternatives.
func (d *schemaDrafter) descriptions(p parameter) (texts []string) {
	for _, schema := range slices.Concat(p.schemas, p.conditional) {
		choices, _ := d.resolve(schema)["anyOf"].([]any)
		for _, described := range slices.Concat([]any{schema}, choices) {
			text, _ := d.resolve(described)["description"].(string)
			texts = moreslices.AppendNew(texts, text)
		}
	}
	if value := d.servicesDefault(p); value != nil {
		texts = append(texts, "The service's default is "+backend.Format(value)+".")
	}
	return texts
}
