package sqlaction

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// Arguments are what a trial knows of an action's placeholders.
type Arguments struct {
	Names []string
	// Schema is the JSON Schema of the object that holds the arguments.
	Schema json.RawMessage
}

// A BindingError is a value that an argument allows and that its place in a statement refuses.
type BindingError struct {
	Argument string
	Value    any
	Reason   string
	// Partial means that other values of the same kind may work.
	Partial bool
}

func (e *BindingError) Error() string {
	return fmt.Sprintf("args.%s allows %.60s, which the database refuses there: %s", e.Argument, encode(e.Value), e.Reason)
}

// SQLSTATE codes for a value that does not fit a type. Any other complaint about a value
// that is made up says nothing of real ones.
var misfits = []string{
	"22001", // too long
	"22003", // out of range
	"22007", // not a time
	"22008", // no such time
	"22P02", // not of this type
}

const checkViolation = "23514"

// tryBindings plans s with samples of each argument in turn. PostgreSQL converts the values
// to plan it, and SQLite takes any value. A sample that is sure to fail is reported first.
func (d *Database) tryBindings(ctx context.Context, s statement, args Arguments) error {
	if _, postgres := d.engine.(postgresEngine); !postgres {
		return nil
	}
	var object struct{ Properties map[string]schema }
	if err := json.Unmarshal(args.Schema, &object); err != nil {
		return fmt.Errorf("reading the arguments' schema: %w", err)
	}
	var partial error
	for i, name := range s.names {
		argument, known := object.Properties[name] // or else it is a fact
		if !known {
			continue
		}
		for _, tried := range argument.samples() {
			values := make([]any, len(s.names))
			values[i] = withNumbers(tried.value)
			err := d.explainWith(ctx, s.text, values)
			reason, permanent := d.engine.permanent(err)
			switch state := sqlState(err); {
			case err != nil && !permanent:
				return err
			case !slices.Contains(misfits, state) && (state != checkViolation || tried.kind != listed):
			case tried.kind == extreme:
				partial = cmp.Or[error](partial, &BindingError{name, values[i], reason, true})
			default:
				return &BindingError{name, values[i], reason, false}
			}
		}
	}
	return partial
}
