package importer

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

type response struct {
	Content content    `json:"content"`
	Headers jsonObject `json:"headers"`
	// Schema is Swagger's.
	Schema any `json:"schema"`
}

// addAnswer asks for the kind of answer that the operation gives when it succeeds.
func (c *call) addAnswer(parameters []specParameter) {
	statuses := slices.Sorted(maps.Keys(c.operation.Responses))
	first := slices.IndexFunc(statuses, func(status string) bool { return strings.HasPrefix(status, "2") })
	var answer response
	if first >= 0 {
		var err error
		if answer, err = follow[response](c.spec, c.operation.Responses[statuses[first]]); err != nil {
			c.note(notKept("responses", "because "+err.Error())) // the call itself does not depend on it
		}
	}
	if c.spec.swagger {
		answer.Content = contentOf(c.operation.Produces, answer.Schema)
	}
	isRead := c.operation.method == http.MethodGet
	_, isText := answer.Content["text/plain"]
	switch mediaType, _, known := answer.Content.choose(); {
	case known && otherJSON.MatchString(mediaType) && mediaType != jsonType:
		c.headers = append(c.headers, "Accept: "+yamlText(mediaType))
	case !known && isText:
		c.headers = append(c.headers, `Accept: "text/plain"`)
	case !known && isRead && len(answer.Content) > 0:
		c.note(notKept("responses", "which are "+answer.Content.String()+"; a read fails on any answer but JSON or plain text"))
	}
	if isRead {
		c.addPages(parameters, answer)
	}
}
