package httpaction

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

// A listStyle is the mark at the end of a placeholder that says how a list goes into a
// query. Without one, it goes as JSON.
type listStyle string

const (
	repeated listStyle = "*" // tag=a&tag=b
	joined   listStyle = "," // tag=a,b
)

var listPlaceholder = regexp.MustCompile(`^(\{[A-Za-z_][\w.]*)([*,])\}$`)

func cutListStyle(value string) (plain string, style listStyle) {
	if match := listPlaceholder.FindStringSubmatch(value); match != nil {
		return match[1] + "}", listStyle(match[2])
	}
	return value, ""
}

// values returns the escaped value for each time that the parameter is sent.
func (p parameter) values(in approvals.Inputs) ([]string, error) {
	name, _ := p.value.Only()
	items, isList := in.Get(name).([]any)
	if p.list == "" || !isList {
		value, err := p.value.Expand(in, func(_, value string) (string, error) { return escape(value), nil })
		return []string{value}, err
	}
	if len(items) == 0 { // without the parameter, "delete these" could become "delete all"
		return nil, fmt.Errorf("%s: a list in the query may not be empty", name)
	}
	values := make([]string, len(items))
	for i, item := range items {
		text := backend.Format(item)
		if p.list == joined && strings.Contains(text, ",") { // most servers decode before they split
			return nil, fmt.Errorf("%s: an item of this list may not hold a comma", name)
		}
		values[i] = escape(text)
	}
	if p.list == repeated {
		return values, nil
	}
	return []string{strings.Join(values, ",")}, nil
}
