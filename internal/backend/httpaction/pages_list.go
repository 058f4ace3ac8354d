package httpaction

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/countersign-dev/countersign/internal/memory"
)

// A list joins the items of several pages.
type list struct {
	path []string // to the items in a page
	room int

	items []byte          // with a comma after each
	count int             // of those
	last  json.RawMessage // the newest page that had a list
	other json.RawMessage // the first page, if it had none
}

// add takes as many of a page's items as fit, and says why if that is not all of them.
func (l *list) add(a *answer) (whyNotAll string, err error) {
	err = memory.Decode(a.host, a.body, func() error {
		if l.last == nil && l.path == nil {
			l.path = pathOfOnlyList(a.body)
		}
		var items []json.RawMessage
		written := field(a.body, l.path)
		if json.Unmarshal(written, &items) != nil {
			l.other, whyNotAll = a.body, "no list was found in a page; pages.items has to say where it is"
			return nil
		}
		l.last = a.body
		for _, item := range items {
			if len(a.body)-len(written)+len(l.items)+len(item) > l.room {
				whyNotAll = fmt.Sprintf("there is more than fits in %d KiB", l.room>>10)
				break
			}
			l.items, l.count = append(append(l.items, item...), ','), l.count+1
		}
		return nil
	})
	return whyNotAll, err
}

// value is the last page with all the items in place of its own, so that a select sees the
// shape that the service documents, and whatever that page says about further ones.
func (l *list) value() json.RawMessage {
	if l.last == nil {
		return l.other
	}
	return withField(l.last, l.path, slices.Concat([]byte("["), bytes.TrimSuffix(l.items, []byte(",")), []byte("]")))
}

// fields is empty for anything but an object.
func fields(value json.RawMessage) (all map[string]json.RawMessage) {
	_ = json.Unmarshal(value, &all)
	return all
}

// field is nil if there is nothing at path.
func field(value json.RawMessage, path []string) json.RawMessage {
	for _, name := range path {
		value = fields(value)[name]
	}
	return value
}

// withField replaces what is at path, which must be there.
func withField(value json.RawMessage, path []string, replacement json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return replacement
	}
	all := fields(value)
	all[path[0]] = withField(all[path[0]], path[1:], replacement)
	value, _ = json.Marshal(all) // each part has been parsed
	return value
}

func isList(value json.RawMessage) bool { return bytes.HasPrefix(bytes.TrimSpace(value), []byte("[")) }

// pathOfOnlyList is empty unless page is an object with exactly one list among its fields.
func pathOfOnlyList(page json.RawMessage) (path []string) {
	for name, value := range fields(page) {
		if isList(value) {
			path = append(path, name)
		}
	}
	if len(path) > 1 {
		return nil
	}
	return path
}

// total is how many items the service says that the list has, or 0 if it does not say.
func (a *answer) total() int {
	total, _ := strconv.Atoi(a.header.Get("X-Total-Count"))
	return total
}

// countsMore is for lists that have a total and no links, as some of Gitea's do.
func (a *answer) countsMore(path []string) (more bool) {
	if a.total() == 0 {
		return false
	}
	_ = memory.Decode(a.host, a.body, func() error { // an answer that is too large for this is refused later
		if path == nil {
			path = pathOfOnlyList(a.body)
		}
		var items []json.RawMessage
		more = json.Unmarshal(field(a.body, path), &items) == nil && len(items) < a.total()
		return nil
	})
	return more
}
