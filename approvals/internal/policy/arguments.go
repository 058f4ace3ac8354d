package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

const (
	maxArguments   = 256 << 10 // the most bytes of a proposal's arguments; more are refused
	schemaLocation = "countersign:argument"
)

// A Parameter is a compiled Argument.
type Parameter struct {
	Name     string
	optional bool
	raw      any // the schema as parsed JSON
	schema   *jsonschema.Schema
	fallback any
	Shape    Shape
}

func compileParameter(arg Argument) (Parameter, error) {
	p := Parameter{Name: arg.Name, optional: arg.Optional}
	var err error
	if p.raw, err = jsonvalue.Parse(arg.Schema, 0); err != nil {
		return p, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no $ref reaches a file or a host
	compiler.AssertFormat()
	if err := compiler.AddResource(schemaLocation, p.raw); err != nil {
		return p, err
	}
	if p.schema, err = compiler.Compile(schemaLocation); err != nil {
		if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
			err = joinProblems(misfit{name: "the schema", value: p.raw}.explain(invalid.Err))
		}
		return p, fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	p.Shape = shapeOf(p.schema)
	if p.schema.Default != nil {
		p.fallback, p.optional = *p.schema.Default, true
		if err := p.schema.Validate(p.fallback); err != nil {
			return p, fmt.Errorf("the default does not fit: %w", joinProblems(misfit{"it", p.fallback, p.raw}.explain(err)))
		}
	}
	return p, nil
}

// ParseArguments checks what an agent gave and fills in the defaults. It words its errors
// for the agent, which can correct them, and for the people who read along.
func (a *Action) ParseArguments(raw []byte) (jsonvalue.Object, error) {
	if len(raw) > maxArguments {
		return nil, fmt.Errorf("they are larger than %d KiB", maxArguments>>10)
	}
	given, err := jsonvalue.ParseObject(raw)
	if err != nil {
		return nil, err
	}
	var problems []string
	values := jsonvalue.Object{}
	for _, p := range a.Parameters {
		value := given[p.Name] // models write null for "not given"
		delete(given, p.Name)
		if value == nil {
			value = p.fallback
		}
		if value == nil {
			if !p.optional {
				problems = append(problems, p.Name+" is missing")
			}
			continue
		}
		if err := p.schema.Validate(value); err != nil {
			problems = append(problems, misfit{p.Name, value, p.raw}.explain(err)...)
		}
		values[p.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		problems = append(problems, fmt.Sprintf("there is no argument %.60q", name))
	}
	if len(problems) > 0 {
		return nil, joinProblems(problems)
	}
	return values, nil
}

// Schema returns the JSON Schema of the action's arguments, for the agent.
func (a *Action) Schema() json.RawMessage {
	properties, required := jsonvalue.Object{}, []any{}
	for _, p := range a.Parameters {
		properties[p.Name] = p.raw
		if !p.optional {
			required = append(required, p.Name)
		}
	}
	return jsonvalue.Canonical(jsonvalue.Object{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

// Valid is false for a parameter whose schema did not compile.
func (p Parameter) Valid() bool { return p.schema != nil }

// Parameter returns the parameter with this name.
func (a *Action) Parameter(name string) (Parameter, bool) {
	i := slices.IndexFunc(a.Parameters, func(p Parameter) bool { return p.Name == name })
	if i < 0 {
		return Parameter{}, false
	}
	return a.Parameters[i], true
}
