package approvals

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxArguments = 256 << 10
	// maxReadable is the most that a person is asked to read, of arguments or of facts.
	maxReadable = 32 << 10
)

// parameter is a compiled Argument.
type parameter struct {
	name     string
	optional bool
	raw      any // the schema as parsed JSON
	schema   *jsonschema.Schema
	fallback any
	shape    shape
}

func compileParameter(arg Argument) (parameter, error) {
	p := parameter{name: arg.Name, optional: arg.Optional}
	var err error
	if p.raw, err = parseJSON(arg.Schema, 0); err != nil {
		return p, err
	}
	const location = "countersign:argument"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no $ref reaches a file or a host
	compiler.AssertFormat()
	if err := compiler.AddResource(location, p.raw); err != nil {
		return p, err
	}
	if p.schema, err = compiler.Compile(location); err != nil {
		if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
			err = explain(invalid.Err)
		}
		return p, fmt.Errorf("not a valid JSON Schema: %w", err)
	}
	p.shape = shapeOf(p.schema)
	if p.schema.Default != nil {
		p.fallback, p.optional = *p.schema.Default, true
		if err := p.schema.Validate(p.fallback); err != nil {
			return p, fmt.Errorf("the default does not fit: %w", explain(err))
		}
	}
	return p, nil
}

// parseArguments words its errors for the agent, which can correct them.
func (a *Action) parseArguments(raw []byte) (Inputs, error) {
	if len(raw) > maxArguments {
		return Inputs{}, fmt.Errorf("they are larger than %d KiB", maxArguments>>10)
	}
	given, err := parseObject(raw)
	if err != nil {
		return Inputs{}, err
	}
	var problems []string
	values := object{}
	for _, p := range a.parameters {
		value := given[p.name] // models write null for "not given"
		delete(given, p.name)
		if value == nil {
			value = p.fallback
		}
		if value == nil {
			if !p.optional {
				problems = append(problems, p.name+" is missing")
			}
			continue
		}
		if err := p.schema.Validate(value); err != nil {
			problems = append(problems, p.name+": "+explain(err).Error())
		}
		values[p.name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		problems = append(problems, fmt.Sprintf("there is no argument %.60q", name))
	}
	if len(problems) > 0 {
		return Inputs{}, errors.New(strings.Join(problems[:min(len(problems), 10)], "; "))
	}
	return Inputs{args: values}, nil
}

// explain reduces a tree of schema errors to its first cause.
func explain(err error) error {
	cause, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	for len(cause.Causes) > 0 {
		cause = cause.Causes[0]
	}
	text := cause.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	if len(cause.InstanceLocation) > 0 {
		text = "at " + strings.Join(cause.InstanceLocation, ".") + ", " + text
	}
	return fmt.Errorf("%.300s", text)
}

// Schema returns the JSON Schema of the action's arguments, for the agent.
func (a *Action) Schema() json.RawMessage {
	properties, required := object{}, []any{}
	for _, p := range a.parameters {
		properties[p.name] = p.raw
		if !p.optional {
			required = append(required, p.name)
		}
	}
	return canonical(object{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
