package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

// A specification is OpenAPI 3 or Swagger 2. Whatever may be a reference stays untyped until
// it is needed, so that one bad or remote part costs only the operations that use it.
type specification struct {
	root    jsonObject
	swagger bool

	Paths    jsonObject    `json:"paths"`
	Webhooks jsonObject    `json:"webhooks"`
	Security []requirement `json:"security"`

	Servers    []server `json:"servers"`
	Components struct {
		SecuritySchemes jsonObject `json:"securitySchemes"`
	} `json:"components"`

	// These are Swagger's.
	Schemes             []string   `json:"schemes"`
	Host                string     `json:"host"`
	BasePath            string     `json:"basePath"`
	Consumes            []string   `json:"consumes"`
	Produces            []string   `json:"produces"`
	SecurityDefinitions jsonObject `json:"securityDefinitions"`
}

type operation struct {
	method, path string
	// name is that of its action.
	name string
	// broken says why it cannot be read.
	broken error
	// unread are its keys that nothing here looks at.
	unread []string

	ID          string        `json:"operationId"`
	Summary     string        `json:"summary"`
	Description string        `json:"description"`
	Tags        []string      `json:"tags"`
	Deprecated  bool          `json:"deprecated"`
	Parameters  []jsonObject  `json:"parameters"`
	RequestBody jsonObject    `json:"requestBody"`
	Responses   jsonObject    `json:"responses"`
	Security    []requirement `json:"security"`
	Servers     []server      `json:"servers"`
	Consumes    []string      `json:"consumes"`
	Produces    []string      `json:"produces"`
}

// content describes a body, by media type.
type content map[string]media

type media struct {
	Schema   any `json:"schema"`
	Encoding map[string]struct {
		Style string `json:"style"`
	} `json:"encoding"`
}

func (o *operation) String() string { return strings.TrimSpace(o.method + " " + o.path) }

// labels are what a filter matches.
func (o *operation) labels() (labels []string) {
	for _, label := range slices.Concat([]string{o.ID, o.name, o.String()}, o.Tags) {
		labels = moreslices.AppendNew(labels, label)
	}
	return labels
}

// follow decodes a part of the specification that may be a reference to another part.
func follow[T any](s *specification, value any) (part T, err error) {
	if _, isObject := value.(jsonObject); isObject {
		resolved := (&schemaDrafter{root: s.root}).resolve(value)
		if ref, unresolved := resolved["$ref"].(string); unresolved && strings.HasPrefix(ref, "#") {
			return part, fmt.Errorf("the reference %s points to nothing in the specification", comment(ref))
		} else if unresolved {
			return part, fmt.Errorf("the reference %s is to another file, and those are not followed", comment(ref))
		}
		value = resolved
	}
	err = decode(value, &part)
	return part, err
}

// pathKeys are the keys of a path that are not operations.
var pathKeys = []string{"summary", "description", "servers", "parameters"}

// operationKeys are read, or say nothing about the call.
var operationKeys = []string{
	"operationId", "summary", "description", "tags", "deprecated", "parameters", "requestBody", "responses",
	"security", "servers", "consumes", "produces", "externalDocs", "$ref",
}

func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }

// otherKeys returns an object's keys in order, but for the known ones and extensions.
func otherKeys(object jsonObject, known ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(without(object, known...))), isExtension)
}

// operations lists them by path and method, each with what its path says for all.
func (s *specification) operations() (all []*operation) {
	for _, path := range otherKeys(s.Paths) {
		item, err := follow[jsonObject](s, s.Paths[path])
		var shared operation
		if err == nil {
			err = decode(item, &shared)
		}
		if err != nil {
			all = append(all, &operation{path: path, broken: err})
			continue
		}
		for _, method := range otherKeys(item, pathKeys...) {
			o, err := follow[operation](s, item[method])
			written, _ := item[method].(jsonObject)
			o.method, o.path, o.broken, o.unread = strings.ToUpper(method), path, err, otherKeys(written, operationKeys...)
			o.Parameters = slices.Concat(shared.Parameters, o.Parameters)
			o.Servers, o.Security = inherit(o.Servers, shared.Servers), inherit(o.Security, s.Security)
			o.Consumes, o.Produces = inherit(o.Consumes, s.Consumes), inherit(o.Produces, s.Produces)
			all = append(all, &o)
		}
	}
	return all
}

// inherit lets an empty list of an operation's own stand: it overrides the general one.
func inherit[T any](own, general []T) []T {
	if own == nil {
		return general
	}
	return own
}
