// Package moreslices has the operations on slices that several packages need and package slices lacks.
package moreslices

import "slices"

// GroupBy keeps the order in which each key first appears.
func GroupBy[T any, K comparable](list []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range list {
		k := key(item)
		if _, found := places[k]; !found {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// AppendNew appends text, unless it is empty or in the list already.
func AppendNew(list []string, text string) []string {
	if text == "" || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
