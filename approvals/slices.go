package approvals

import (
	"slices"
	"strings"
)

// mapSlice returns nil for an empty list.
func mapSlice[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

// filter returns the items that keep accepts, and leaves list as it is.
func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}

func without[T comparable](list, others []T) []T {
	return filter(list, func(item T) bool { return !slices.Contains(others, item) })
}

// withChange makes the same additions and removals in list that turn from into to.
func withChange[T comparable](list, from, to []T) []T {
	return union(without(list, without(from, to)), without(to, from))
}

func listOr(items []string, none string) string {
	if len(items) == 0 {
		return none
	}
	return strings.Join(items, ", ")
}
