package card

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	maxLinks = 5    // the most links on one card
	maxLink  = 1000 // bytes of an address
)

var fixedHost = regexp.MustCompile(`^https?://[\w.-]+(:\d+)?([/?#]|$)`)

func (a templateScope) compileLink(source string) (template, error) {
	if !fixedHost.MatchString(source) || strings.ContainsFunc(source, func(r rune) bool { return r > '~' || r < ' ' }) {
		return nil, errors.New("a link must be ASCII and begin with https://HOST/, written out, so that no value can choose where it leads")
	}
	return a.compile(source)
}

// link fills a template, each value staying within its part of the address. A link
// that needs a value which is absent is left out.
func (in *filling) link(t template) (address string, err error) {
	spans, err := in.fill(t)
	if err != nil || slices.Contains(spans, Absent) {
		return "", err
	}
	for _, span := range spans {
		switch {
		case span.Author == FromOperator:
			address += span.Text
		case strings.Trim(span.Text, ".") == "":
			return "", errors.New("a value is empty or only dots, which would lead somewhere else")
		default:
			address += strings.ReplaceAll(url.QueryEscape(span.Text), "+", "%20")
		}
	}
	if len(address) > maxLink {
		return "", fmt.Errorf("the address is over %d bytes", maxLink)
	}
	return address, nil
}
