package importer

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A call drafts the action for one operation.
type call struct {
	*action
	spec      *specification
	service   *service
	operation *operation

	// path and query have placeholders, and are percent-encoded.
	path  string
	query []string
	// These are lines of YAML.
	headers, body, pages []string
	// guessesPages is true of a list that is paged in a way that the specification does not give.
	guessesPages bool
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// draft fills in the action, or returns why there can be none.
func (c *call) draft() error {
	o := c.operation
	switch addresses := c.spec.addresses(o); {
	case o.broken != nil:
		return o.broken
	case !slices.Contains(methods, o.method):
		return errors.New("an action cannot use its method")
	case !slices.Contains(addresses, c.service.address):
		return fmt.Errorf("it is on another server, %s; import it under another name", comment(addresses[0]))
	}
	parameters, err := c.parameters()
	if err != nil {
		return err
	}
	for _, step := range []func([]specParameter) error{c.addPath, c.addQueryAndHeaders, c.addBody} {
		if err := step(parameters); err != nil {
			return err
		}
	}
	c.addAnswer(parameters)
	c.describe()
	c.reads = o.method == http.MethodGet
	// The login's pairs hold variables, so they are added after the rest is escaped.
	address := escapeVariables(c.path)
	if pairs := slices.Concat(c.query, c.service.query); len(pairs) > 0 {
		address += "?" + strings.Join(pairs, "&")
	}
	keys := []string{"service: " + yamlText(c.service.name), "method: " + o.method, "url: " + yamlKey(address)}
	c.run = block("http", slices.Concat(keys, block("headers", c.headers), c.body, c.pages))
	return nil
}

func (c *call) describe() {
	o := c.operation
	c.purpose, c.about = "Call "+o.method+" "+c.path+" of "+c.service.name+".", strings.TrimSpace(o.Summary)
	if !strings.HasPrefix(strings.TrimSpace(o.Description), c.about) {
		c.about = strings.TrimSuffix(c.about, ".") + ". " + o.Description
	} else if o.Description != "" {
		c.about = o.Description
	}
	if o.Deprecated {
		c.about = "Deprecated. " + c.about
	}
	for _, key := range o.unread {
		c.note(notKept(key, ""))
	}
	takesLogin := func(way requirement) bool { return len(way) == 0 || way.String() == c.service.way }
	if c.service.way != "" && len(o.Security) > 0 && !slices.ContainsFunc(o.Security, takesLogin) {
		c.note(notKept("security", "which asks for "+comment(o.Security[0].String())+" and not the service's credentials"))
	}
}

// addPath gives each {name} in the path an argument, whether or not the specification lists it.
func (c *call) addPath(parameters []specParameter) error {
	path, fixed, _ := strings.Cut(c.operation.path, "?")
	segments := strings.Split(path, "/")
	if !strings.HasPrefix(path, "/") || slices.Contains(segments, "..") || strings.Contains(c.operation.path, "#") {
		return errors.New("its path is not a plain one")
	}
	if fixed != "" {
		if _, err := url.ParseQuery(fixed); err != nil || !isAddress("https://example.com/"+fixed) {
			return errors.New("its path has a query that is not a plain one")
		}
		c.query = []string{fixed}
	}
	literals, placeholders := pathVariable.Split(path, -1), map[string]string{}
	c.path = escapePath(literals[0])
	for n, variable := range pathVariable.FindAllString(path, -1) {
		name := strings.Trim(variable, "{}")
		if placeholders[name] == "" {
			p := specParameter{Name: name, In: "path", Schema: jsonObject{"type": "string"}}
			if i := slices.IndexFunc(parameters, func(other specParameter) bool { return other.place() == p.place() }); i >= 0 {
				p = parameters[i]
			}
			if p.Style != "" && p.Style != "simple" {
				return needs(name, errStyle)
			}
			p.Required = true
			placeholders[name] = c.addText(p)
		}
		c.path += placeholders[name] + escapePath(literals[n+1])
	}
	for _, p := range parameters {
		if p.In == "path" && placeholders[p.Name] == "" {
			c.note(leftOutNote(p.Name, errors.New("the path has no place for it")))
		}
	}
	return nil
}

// escapePath keeps what is percent-encoded already.
func escapePath(literal string) string {
	segments := strings.Split(literal, "/")
	for i, segment := range segments {
		if !isAddress("https://example.com/" + segment) {
			segments[i] = url.PathEscape(segment)
		}
	}
	return strings.Join(segments, "/")
}
