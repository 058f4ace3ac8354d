package approvals

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
)

// A Change is a fact that moved between the card and the write.
type Change struct {
	Name string `json:"name"`
	Old  Span   `json:"old"`
	New  Span   `json:"new"`
}

func (a *Action) readFacts(ctx context.Context, args Arguments) (object, error) {
	facts := object{}
	for _, f := range a.def.Facts {
		data, err := f.Source.Read(ctx, args)
		if err != nil {
			return nil, fmt.Errorf("fact %s: %w", f.Name, err)
		}
		if facts[f.Name], err = parseJSON(data); err != nil {
			return nil, &Failure{fmt.Sprintf("fact %s: %v", f.Name, err)}
		}
	}
	return facts, nil
}

// changes lists the bound facts that differ, column by column where it can.
func (a *Action) changes(before, after object) []Change {
	var changes []Change
	for _, f := range a.def.Facts {
		if f.Unbound || same(before[f.Name], after[f.Name]) {
			continue
		}
		was, is := columns(f.Name, before[f.Name]), columns(f.Name, after[f.Name])
		names := slices.Sorted(maps.Keys(was))
		if !slices.Equal(names, slices.Sorted(maps.Keys(is))) {
			changes = append(changes, Change{f.Name, factSpan(before[f.Name]), factSpan(after[f.Name])})
			continue
		}
		for _, name := range names {
			if !same(was[name], is[name]) {
				changes = append(changes, Change{name, factSpan(was[name]), factSpan(is[name])})
			}
		}
	}
	return changes
}

func same(a, b any) bool { return bytes.Equal(canonical(a), canonical(b)) }
