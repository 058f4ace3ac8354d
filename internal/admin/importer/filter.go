package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Filter chooses what to import. In a pattern, * stands for any text, and capitals do not count.
type Filter struct {
	// Only is everything if it is empty.
	Only, Except []string
}

// choose returns the items that pass f. An item matches by any of its labels. A pattern that
// matches nothing is an error, since a misspelt one would let in what it was meant to keep out.
func choose[T any](f Filter, items []T, labels func(T) []string) ([]T, error) {
	chosen := slices.Repeat([]bool{len(f.Only) == 0}, len(items))
	for n, pattern := range slices.Concat(f.Only, f.Except) {
		expression, err := regexp.Compile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(pattern)), `\*`, ".*") + "$")
		if err != nil {
			return nil, err
		}
		matched := false
		for i, item := range items {
			if slices.ContainsFunc(labels(item), expression.MatchString) {
				matched, chosen[i] = true, n < len(f.Only)
			}
		}
		if !matched {
			return nil, fmt.Errorf("nothing matches %q; the first of %d can be matched as %s, and * matches any text", pattern, len(items), comment(strings.Join(labels(items[0]), ", ")))
		}
	}
	var kept []T
	for i, item := range items {
		if chosen[i] {
			kept = append(kept, item)
		}
	}
	if len(kept) == 0 {
		return nil, errors.New("--except leaves nothing to import")
	}
	return kept, nil
}
