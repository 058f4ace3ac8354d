package importer

import (
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

type requestBody struct {
	Description string  `json:"description"`
	Required    bool    `json:"required"`
	Content     content `json:"content"`
}

// otherJSON is a media type such as application/merge-patch+json, and is safe in a header.
var otherJSON = regexp.MustCompile(`^(application|text)/([\w.+-]+\+)?json$`)

// choose returns the media type to use, without its parameters: JSON if possible, or else a form.
func (c content) choose() (mediaType string, m media, ok bool) {
	for _, fits := range []func(string) bool{
		func(t string) bool { return t == jsonType },
		otherJSON.MatchString,
		func(t string) bool { return t == formType },
		func(t string) bool { return t == "*/*" || t == "application/*" || t == "application/*+json" },
	} {
		for _, written := range slices.Sorted(maps.Keys(c)) {
			if mediaType, _, _ = mime.ParseMediaType(written); !fits(mediaType) {
				continue
			} else if strings.Contains(mediaType, "*") {
				mediaType = jsonType
			}
			return mediaType, c[written], true
		}
	}
	return "", m, false
}

func (c content) String() string { return comment(strings.Join(slices.Sorted(maps.Keys(c)), ", ")) }

func contentOf(mediaTypes []string, schema any) content {
	if len(mediaTypes) == 0 {
		mediaTypes = []string{jsonType}
	}
	c := content{}
	for _, mediaType := range mediaTypes {
		c[mediaType] = media{Schema: schema}
	}
	return c
}

// requestBody turns Swagger's parameters into the body that OpenAPI 3 would have.
func (c *call) requestBody(parameters []specParameter) (requestBody, error) {
	fields, required := jsonObject{}, []any{}
	for _, p := range parameters {
		switch {
		case p.In == "body":
			return requestBody{p.Description, p.Required, contentOf(c.operation.Consumes, p.Schema)}, nil
		case p.In == "formData" && c.schemas.mayBe(p.Schema, "file"):
			return requestBody{}, errors.New("it uploads a file")
		case p.In == "formData":
			if fields[p.Name] = p.Schema; p.Required {
				required = append(required, p.Name)
			}
		}
	}
	if len(fields) == 0 {
		return follow[requestBody](c.spec, c.operation.RequestBody)
	}
	mediaType := formType
	if consumes := c.operation.Consumes; slices.Contains(consumes, "multipart/form-data") && !slices.Contains(consumes, formType) {
		mediaType = "multipart/form-data"
	}
	return requestBody{Required: len(required) > 0, Content: contentOf([]string{mediaType}, jsonObject{"properties": fields, "required": required})}, nil
}

func (c *call) addBody(parameters []specParameter) error {
	body, err := c.requestBody(parameters)
	mediaType, m, sendable := body.Content.choose()
	switch isGet := c.operation.method == http.MethodGet; {
	case err != nil:
		return err
	case isGet && len(body.Content) > 0:
		return c.omit("body", body.Required, errors.New("a GET cannot have a body"))
	case isGet:
		return nil
	case len(body.Content) == 0:
		c.body = []string{"json: null"} // or else the arguments would be sent
		return nil
	case !sendable:
		return fmt.Errorf("its body is %s, and only JSON or a form can be sent", body.Content)
	case mediaType != jsonType && mediaType != formType:
		c.headers = append(c.headers, "Content-Type: "+yamlText(mediaType))
	}
	properties, lost := c.schemas.flatten(m.Schema)
	isEmpty := c.schemas.resolve(m.Schema)["additionalProperties"] == false
	switch {
	case len(properties) > 0 || isEmpty:
		c.note(lost...)
		return c.addProperties(properties, m, mediaType == formType)
	case mediaType == formType:
		return errors.New("its form does not name its fields")
	}
	// It is required even if the service can do without, since a body cannot be left out.
	whole := parameter{schemas: []any{withDescription(m.Schema, body.Description)}, required: true}
	c.body = []string{"json: " + yamlText(c.addArgument(c.nameFor("request", "body"), whole))}
	return nil
}

func (c *call) addProperties(properties parameters, m media, isForm bool) error {
	key := "json"
	if isForm {
		key = "form"
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p := properties[name]
		var err error
		switch schema := p.schema(); {
		case c.schemas.isReadOnly(schema):
			c.note(leftOutNote(name, errors.New("only the service sets it")))
		case !isPlain(name):
			err = c.omit(name, p.required, errUnusualName)
		case isForm && m.Encoding[name].Style != "deepObject" && (c.schemas.mayBe(schema, "array") || c.schemas.mayBe(schema, "object")):
			err = c.omit(name, p.required, errors.New("a form can send a list or an object only in the style deepObject"))
		default:
			var lost []string
			if c.schemas.mayBe(schema, "null") {
				lost = []string{notKept("null", "which counts as not given and is never sent")}
			}
			fields = append(fields, yamlKey(name)+": "+yamlText(c.addArgument(c.nameFor("body", name), p, lost...)))
		}
		if err != nil {
			return err
		}
	}
	if c.body = block(key, fields); len(fields) == 0 {
		c.body = []string{key + ": {}"}
	}
	return nil
}
