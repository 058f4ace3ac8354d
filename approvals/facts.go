package approvals

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/internal/memory"
)

// A Change is a fact that moved between the card and the write.
type Change struct {
	Name string `json:"name"`
	Old  Span   `json:"old"`
	New  Span   `json:"new"`
}

// A rowSource is a Source that also gives its row with array and JSON columns as text.
type rowSource interface {
	ReadRow(ctx context.Context, in Inputs) (row, asText []byte, err error)
}

// formOf asks a SQL source whether it reads one row or a list of them.
func formOf(source Source) policy.Form {
	switch sql, ok := source.(interface{ ListsRows() bool }); {
	case !ok:
		return policy.AnyForm
	case sql.ListsRows():
		return policy.Rows
	}
	return policy.OneRow
}

// readFacts returns in with the facts as they are now, but for any that are known.
func (a *Action) readFacts(ctx context.Context, in Inputs, known map[string]json.RawMessage) (Inputs, error) {
	return a.readFactsWhile(ctx, in, known, func(bulk) bool { return true })
}

// readFactsWhile stops with errNoRoom as soon as the facts so far do not fit.
func (a *Action) readFactsWhile(ctx context.Context, in Inputs, known map[string]json.RawMessage, fit func(bulk) bool) (Inputs, error) {
	in.values = policy.Inputs{Args: in.values.Args, Facts: jsonvalue.Object{}}
	var size bulk
	for i, f := range a.def.Facts {
		if err := a.readFact(ctx, &in, &size, i, known); err != nil {
			return Inputs{}, fmt.Errorf("fact %s: %w", f.Name, err)
		}
		if !fit(size) {
			return Inputs{}, errNoRoom
		}
	}
	return in, nil
}

// readFact adds the i-th fact to in and to size.
func (a *Action) readFact(ctx context.Context, in *Inputs, size *bulk, i int, known map[string]json.RawMessage) (err error) {
	ctx, answer := memory.ForAnswer(ctx)
	defer answer.Release()
	f := a.def.Facts[i]
	data, given := known[f.Name]
	read := policy.Reading{Data: data, Selected: given}
	if source, ok := f.Source.(rowSource); ok && !given {
		read.Data, read.AsText, err = source.ReadRow(ctx, *in)
	} else if !given {
		read.Data, err = f.Source.Read(ctx, *in)
	}
	if err != nil {
		return err
	}
	err = memory.Decode(a.memoryOwner(), read.Data, func() (err error) {
		if err = a.compiled.AddFact(&in.values, i, read); err == nil {
			err = size.addFact(*in, f.Name)
		}
		if err != nil {
			*in = Inputs{} // before its memory is given back
		}
		return err
	})
	if err != nil {
		return &Failure{err.Error()}
	}
	return nil
}

func (a *Action) boundFacts(in Inputs) []byte {
	bound := jsonvalue.Object{}
	for _, f := range a.def.Facts {
		if !f.Unbound {
			bound[f.Name] = in.values.Facts[f.Name]
		}
	}
	return jsonvalue.Canonical(bound)
}

// changes lists how the bound facts differ.
func (a *Action) changes(before, after policy.Inputs) (changes []Change) {
	for _, f := range filter(a.def.Facts, func(f Fact) bool { return !f.Unbound }) {
		for _, c := range a.card.Changes(f.Name, before, after) {
			changes = append(changes, Change{c.Name, spanOf(c.Old), spanOf(c.New)})
		}
	}
	return changes
}
