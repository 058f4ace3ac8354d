package importer

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

type specParameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description"`
	Required    bool    `json:"required"`
	Schema      any     `json:"schema"`
	Content     content `json:"content"`
	Style       string  `json:"style"`
	Explode     *bool   `json:"explode"`
	// CollectionFormat is Swagger's style.
	CollectionFormat string `json:"collectionFormat"`
}

func (p specParameter) place() place { return placeOf(p.In, p.Name) }

func (p specParameter) parameter() parameter {
	return parameter{schemas: []any{withDescription(p.Schema, p.Description)}, required: p.Required}
}

func withDescription(schema any, description string) any {
	object, isObject := schema.(jsonObject)
	if !isObject && schema != nil {
		return schema
	}
	described := jsonObject{}
	if maps.Copy(described, object); description != "" {
		described["description"] = description
	}
	return described
}

var errStyle = errors.New("its style cannot be sent")

// parameters returns the operation's, where its own replace those of its path.
func (c *call) parameters() (found []specParameter, err error) {
	for _, source := range c.operation.Parameters {
		p, err := follow[specParameter](c.spec, source)
		if err != nil {
			return nil, err
		}
		if p.Schema == nil && p.Content == nil { // Swagger writes the schema into the parameter
			p.Schema = without(c.schemas.resolve(source), "name", "in", "required", "allowEmptyValue", "style", "explode")
		}
		found = append(slices.DeleteFunc(found, func(old specParameter) bool { return old.place() == p.place() }), p)
	}
	return found, nil
}

func (c *call) addQueryAndHeaders(parameters []specParameter) error {
	for _, p := range parameters {
		var reason error
		switch {
		case p.In == "path", p.In == "body", p.In == "formData":
		case slices.Contains(c.service.fills, p.place()):
			c.note(leftOutNote(p.Name, errors.New("the service's credentials set it")))
		case p.In == "query" && p.Name != "":
			reason = c.addQuery(p)
		case p.In == "header":
			c.addHeader(p)
		default:
			reason = errors.New("it is not in the path, the query, a header or the body")
		}
		if reason != nil {
			if err := c.omit(p.Name, p.Required, reason); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownHeaders are not the agent's to choose. The last three would let it turn a read into a write.
var ownHeaders = []string{"Accept", "Content-Type", "Authorization", "Cookie", "X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}

func (c *call) addHeader(p specParameter) {
	if h, err := httpaction.ParseHeader(p.Name, "", nil); err != nil || slices.Contains(ownHeaders, h.Name) {
		c.note(leftOutNote(p.Name, errors.New("an argument may not set this header")))
		return
	}
	// A header's default is sent: it is usually the version that the specification describes.
	p.Required = p.Required || c.schemas.resolve(p.Schema)["default"] != nil
	c.headers = append(c.headers, yamlKey(p.Name)+": "+yamlText(c.addText(p)))
}

// addText adds a parameter that is sent as one text. The agent joins the items of a list itself.
func (c *call) addText(p specParameter) (placeholder string) {
	if p.Content != nil { // any value but a string is sent as JSON
		_, media, _ := p.Content.choose()
		p.Schema = media.Schema
	} else if c.schemas.mayBe(p.Schema, "array") || c.schemas.mayBe(p.Schema, "object") {
		p.Schema = jsonObject{"type": "string"}
		style := cmp.Or(p.Style, p.CollectionFormat, "with commas")
		return c.addArgument(c.nameFor(p.In, p.Name), p.parameter(), notKept("type", "so give the items as one text, joined "+comment(style)))
	}
	return c.addArgument(c.nameFor(p.In, p.Name), p.parameter())
}

// nameFor tells apart parameters that have one name in two places.
func (c *call) nameFor(in, name string) string {
	if c.names.has(name) {
		return in + "_" + name
	}
	return name
}

func (c *call) addQuery(p specParameter) error {
	style, exploded := c.queryStyle(p)
	key, isList := p.Name, p.Content == nil && c.schemas.mayBe(p.Schema, "array")
	var placeholder string
	switch {
	case p.Content == nil && !isList && exploded && c.schemas.mayBe(p.Schema, "object"):
		return c.addQueryObject(p, style == "deepObject")
	case isList && (exploded || style == "form"):
		mark := ","
		if exploded {
			mark = "*"
		}
		if style == "deepObject" && !strings.HasSuffix(key, "[]") {
			key += "[]"
		}
		placeholder = strings.TrimSuffix(c.addArgument(c.nameFor(p.In, p.Name), p.parameter()), "}") + mark + "}"
	default:
		placeholder = c.addText(p)
	}
	c.query = append(c.query, strings.ReplaceAll(url.QueryEscape(key), "+", "%20")+"="+placeholder)
	return nil
}

// queryStyle gives OpenAPI 3's terms. An exploded list or object is a pair for each of its parts.
func (c *call) queryStyle(p specParameter) (style string, exploded bool) {
	if format := cmp.Or(p.CollectionFormat, "csv"); c.spec.swagger && (format == "csv" || format == "multi") {
		return "form", format == "multi"
	} else if c.spec.swagger {
		return format, false
	}
	if style = cmp.Or(p.Style, "form"); p.Explode == nil || style == "deepObject" {
		return style, style == "form" || style == "deepObject"
	}
	return style, *p.Explode
}

// addQueryObject makes a parameter of each property.
func (c *call) addQueryObject(p specParameter, deep bool) error {
	properties, lost := c.schemas.flatten(p.Schema)
	if len(properties) == 0 {
		return errors.New("it is an object in the query that does not name its properties")
	}
	c.note(lost...)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		part := specParameter{Name: name, In: p.In, Schema: properties[name].schema(), Required: p.Required && properties[name].required}
		if deep {
			part.Name, part.Style = p.Name+"["+name+"]", p.Style
		}
		reason := errStyle
		if !c.schemas.mayBe(part.Schema, "object") {
			reason = c.addQuery(part)
		}
		if reason != nil {
			if err := c.omit(part.Name, part.Required, reason); err != nil {
				return reason
			}
		}
	}
	return nil
}
