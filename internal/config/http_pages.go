package config

import (
	"net/url"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

const defaultPages, mostPages = 10, 100

// writtenPages is pages as the policy version has it.
type writtenPages struct {
	Follow string `json:"follow"`
	Max    int    `json:"max,omitempty"`
	Items  string `json:"items,omitempty"`
	Next   string `json:"next,omitempty"`
	Param  string `json:"param,omitempty"`
}

// readPages reads the pages of a call whose service is at baseURL, if it has one.
func readPages(call *node, baseURL string) (pages httpaction.Pages, written *writtenPages) {
	n := call.get("pages")
	if !n.given() || !n.object("follow", "max", "items", "next", "param") {
		return pages, nil
	}
	written = &writtenPages{Follow: n.need("follow", "write link, cursor or none").name("way to follow pages", []string{"link", "cursor", "none"})}
	switch written.Follow {
	case "none":
		for _, entry := range n.children {
			if entry.key != "follow" {
				entry.fail("`follow: none` reads one page, so this key does not apply; remove it")
			}
		}
		return httpaction.Pages{PartIsEnough: true}, written
	case "cursor":
		n.need("next", "say where an answer has the cursor, as in `next: value.next_cursor`")
		written.Param = n.need("param", "name the query parameter that takes the cursor").text()
	case "link":
		if n.has("param") {
			n.get("param").fail("this is for `follow: cursor`; a link has its own query")
		}
	}
	written.Max, written.Items, written.Next = n.get("max").count(defaultPages, mostPages), n.get("items").text(), n.get("next").text()
	pages = httpaction.Pages{Max: written.Max, Param: written.Param}
	if written.Items != "" {
		// It is no CEL, but stands beside some.
		if pages.Items = strings.Split(written.Items, "."); len(pages.Items) > 1 && pages.Items[0] == "value" {
			pages.Items = pages.Items[1:]
		}
		if slices.Contains(pages.Items, "") || strings.ContainsAny(written.Items, "[]()$ ") {
			n.get("items").fail("name the field that holds the list, as in `items: value.data`")
		}
	}
	if written.Next != "" {
		var err error
		if pages.Next, err = httpaction.ParseNext(written.Next); err != nil {
			n.get("next").fail("%v", err)
		}
	}
	if baseURL != "" {
		pages.Base, _ = url.Parse(baseURL) // its service has checked it
	}
	return pages, written
}
