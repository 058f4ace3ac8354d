package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// Inputs are a request's parsed arguments and facts.
type Inputs struct {
	Args, Facts jsonvalue.Object

	// typed is Facts with each decimal a float64, even if it is whole.
	typed jsonvalue.Object
	// asText is Facts with each array or JSON column as the database's text.
	asText jsonvalue.Object
	// columns holds both forms of each such column, if the facts have just been read.
	columns []textColumn
}

type textColumn struct {
	text   string
	parsed any
}

// A Reading is what a fact's source returned.
type Reading struct {
	Data []byte
	// AsText is the same row with its array and JSON columns as text. It is nil if there are none.
	AsText []byte
	// Selected means that the fact's select is not to be applied.
	Selected bool
}

// AddFact adds the i-th fact to in, trimmed by its select.
func (a *Action) AddFact(in *Inputs, i int, read Reading) error {
	const depth = 1 // the facts are stored, and read at the write, as one object
	typed, err := jsonvalue.ParseDecimals(read.Data, depth)
	if err != nil {
		return err
	}
	if _, isList := typed.([]any); read.Selected && !isList && a.FactForm(a.def.Facts[i].Name) == Rows {
		return errors.New("it has `rows: true`, so give a list, which is [] for no rows")
	}
	asText := jsonvalue.Whole(typed)
	if read.AsText != nil {
		if asText, err = jsonvalue.Parse(read.AsText, depth); err != nil {
			return err
		}
		in.noteColumns(asText, typed)
	}
	if e := a.selectFacts[i]; e != nil && typed != nil && !read.Selected {
		v := a.variables(*in)
		v.typed["value"], v.asText["value"] = typed, asText
		if typed, err = e.trim(v, depth); err != nil {
			return err
		}
		if asText, err = evaluateWith(e.standard, v.asText, plain); err != nil || !jsonvalue.Same(asText, typed) && !e.formsAgree(v) {
			asText = jsonvalue.Whole(typed) // this select is written for the parsed column
		}
	}
	if in.typed == nil {
		in.Facts, in.typed, in.asText = jsonvalue.Object{}, jsonvalue.Object{}, jsonvalue.Object{}
	}
	name := a.def.Facts[i].Name
	in.Facts[name], in.typed[name], in.asText[name] = jsonvalue.Whole(typed), typed, jsonvalue.Whole(asText)
	return nil
}

func (in *Inputs) noteColumns(asText, typed any) {
	texts, _ := asText.(jsonvalue.Object)
	row, _ := typed.(jsonvalue.Object)
	for name, value := range texts {
		if text, ok := value.(string); ok && row[name] != text {
			in.columns = append(in.columns, textColumn{text, jsonvalue.Whole(row[name])})
		}
	}
}

// Forms are stored beside a request's facts, so that rules judge it later as they did at
// first. Each is left out if it is the same as the facts, as both nearly always are.
type Forms struct {
	Typed  json.RawMessage `json:"typed,omitzero"`
	AsText json.RawMessage `json:"as_text,omitzero"`
}

// Forms returns what [Inputs.SetForms] takes.
func (in Inputs) Forms() Forms {
	plain := jsonvalue.Canonical(in.Facts)
	unlessPlain := func(form jsonvalue.Object) json.RawMessage {
		if data := jsonvalue.WithDecimals(form); form != nil && !bytes.Equal(data, plain) {
			return data
		}
		return nil
	}
	return Forms{unlessPlain(in.typed), unlessPlain(in.asText)}
}

// SetForms completes inputs that were read from the store.
func (in *Inputs) SetForms(f Forms) error {
	var failure error
	parse := func(data json.RawMessage) jsonvalue.Object {
		if data == nil {
			return nil
		}
		value, err := jsonvalue.ParseDecimals(data, 0)
		form, _ := value.(jsonvalue.Object)
		failure = cmp.Or(failure, err)
		return form
	}
	in.typed, in.asText = parse(f.Typed), parse(f.AsText)
	return failure
}

// Respell returns stored facts in the form that in has. A request from the first release
// holds an array or JSON column as text, and has not gone stale if that text is the same.
func (in Inputs) Respell(stored jsonvalue.Object) jsonvalue.Object {
	respelled, _ := in.respell(stored, in.Facts).(jsonvalue.Object)
	return respelled
}

func (in Inputs) respell(stored, now any) any {
	switch was := stored.(type) {
	case string:
		for _, c := range in.columns {
			if c.text == was && jsonvalue.Same(c.parsed, now) {
				return now
			}
		}
	case jsonvalue.Object:
		is, _ := now.(jsonvalue.Object)
		fields := jsonvalue.Object{}
		for name, value := range was {
			fields[name] = in.respell(value, is[name])
		}
		return fields
	case []any:
		if is, _ := now.([]any); len(is) == len(was) {
			list := make([]any, len(was))
			for i := range was {
				list[i] = in.respell(was[i], is[i])
			}
			return list
		}
	}
	return stored
}

// variables are what expressions see, once for each form of the facts.
type variables struct {
	typed, stored, asText jsonvalue.Object
}

// variables makes an argument that is declared a number a decimal, even when it is whole.
func (a *Action) variables(in Inputs) variables {
	args := maps.Clone(in.Args)
	for _, p := range a.Parameters {
		if n, whole := args[p.Name].(int64); whole && p.Shape == Decimal && -jsonvalue.ExactFloats < n && n < jsonvalue.ExactFloats {
			args[p.Name] = float64(n)
		}
	}
	with := func(facts jsonvalue.Object) jsonvalue.Object {
		if facts == nil {
			facts = in.Facts
		}
		return jsonvalue.Object{"args": args, "facts": facts}
	}
	return variables{typed: with(in.typed), stored: with(in.Facts), asText: with(in.asText)}
}

func (v variables) set(name string, value any) {
	v.typed[name], v.stored[name], v.asText[name] = value, value, value
}
