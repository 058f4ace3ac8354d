package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// OpenAPI has no word for paging, so these go by the usual names. A field that matches is an
// identifier, and so is safe in CEL.
var (
	pageParameter   = regexp.MustCompile(`^(?i:page|offset|per_?page|page_?size|starting_after)$`)
	cursorParameter = regexp.MustCompile(`^(?i:(start_?|next_?)?cursor|(next_?)?page_?token|next_?token)$`)
	cursorField     = regexp.MustCompile(`^(?i:next_?(cursor|token|page_?token))$`)
	linkField       = regexp.MustCompile(`^(?i:next(_?page)?_?(link|url))$`)
)

// addPages makes a read follow a list to its end, where the specification shows paging.
func (c *call) addPages(parameters []specParameter, answer response) {
	inQuery := func(names *regexp.Regexp) string {
		for _, p := range parameters {
			if p.In == "query" && names.MatchString(p.Name) {
				return p.Name
			}
		}
		return ""
	}
	_, m, _ := answer.Content.choose()
	fields, _ := c.schemas.flatten(m.Schema)
	var cursor, link string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case notIdentifier.MatchString(name): // the Kelvin sign passes for a K above
		case cursorField.MatchString(name):
			cursor = name
		case linkField.MatchString(name), name == "next" && c.schemas.resolve(fields[name].schema())["format"] == "uri":
			link = name
		}
	}
	next := func(field string) string {
		return "next: " + yamlText(fmt.Sprintf("has(value.%s) ? value.%[1]s : ''", field))
	}
	hasHeader := slices.ContainsFunc(slices.Collect(maps.Keys(answer.Headers)), func(name string) bool { return strings.EqualFold(name, "Link") })
	pages := []string{"follow: link"}
	switch param := inQuery(cursorParameter); {
	case hasHeader:
	case param != "" && cursor != "":
		pages = []string{"follow: cursor", next(cursor), "param: " + yamlText(param)}
	case link != "":
		pages = append(pages, next(link))
	case param != "" || inQuery(pageParameter) != "":
		c.guessesPages = true
		c.pages = []string{"# The specification does not say how the next page is named. This expects a Link header."}
	default:
		return
	}
	c.pages = append(c.pages, "pages: "+yamlMapping(append(pages, "max: 10")))
}
