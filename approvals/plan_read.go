package approvals

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxPlan bounds a plan as it is written, and the arguments and facts of all its steps together.
const maxPlan = 256 << 10

// A planText is a plan as an agent writes it.
type planText struct {
	Items     []itemText `json:"items"`
	NotBefore time.Time  `json:"not_before,omitzero"`
}

type itemText struct {
	Steps []stepText `json:"steps"`
}

type stepText struct {
	Action    string         `json:"action"`
	Arguments jsontext.Value `json:"arguments"`

	undoes string // the request that it undoes, if it does
}

// readPlan words its errors for the agent, which can correct them.
func readPlan(data []byte) (plan planText, err error) {
	if len(data) > maxPlan {
		return plan, fmt.Errorf("it is larger than %d KiB; split it", maxPlan>>10)
	}
	fields, err := readFields(data, "items", "not_before")
	if err != nil {
		return plan, err
	}
	if plan.NotBefore, err = readNotBefore(fields["not_before"]); err != nil {
		return plan, err
	}
	items, err := readList(fields, "items")
	if err != nil {
		return plan, err
	}
	steps := 0
	for i, data := range items {
		item, err := readItem(data, steps)
		if err != nil {
			return plan, fmt.Errorf("item %d: %w", i+1, err)
		}
		plan.Items, steps = append(plan.Items, item), steps+len(item.Steps)
	}
	return plan, nil
}

// readItem reads an item that comes after so many steps.
func readItem(data []byte, before int) (item itemText, err error) {
	fields, err := readFields(data, "steps")
	if err != nil {
		return item, err
	}
	steps, err := readList(fields, "steps")
	if err != nil {
		return item, err
	}
	for i, data := range steps {
		step, err := readStep(data)
		if before+i == MaxSteps {
			err = fmt.Errorf("a plan can have at most %d steps; split it", MaxSteps)
		}
		if err != nil {
			return item, fmt.Errorf("step %d: %w", before+i+1, err)
		}
		item.Steps = append(item.Steps, step)
	}
	return item, nil
}

func readStep(data []byte) (step stepText, err error) {
	fields, err := readFields(data, "action", "arguments")
	if err != nil {
		return step, err
	}
	if json.Unmarshal(fields["action"], &step.Action) != nil || step.Action == "" {
		return step, errors.New(`"action" must name an action`)
	}
	if step.Arguments = fields["arguments"]; isNull(step.Arguments) {
		step.Arguments = jsontext.Value("{}")
	}
	return step, nil
}

func readNotBefore(data jsontext.Value) (t time.Time, err error) {
	if isNull(data) || string(data) == `""` { // models write these for "not given"
		return t, nil
	}
	if json.Unmarshal(data, &t) != nil || t.UTC().Year() < 1 || t.UTC().Year() > 9999 { // or it could not be stored
		return t, errors.New(`"not_before" must be a date and time with its zone, such as 2027-01-09T22:00:00Z`)
	}
	return t.UTC(), nil
}

// readFields reads an object that has no other fields than these. It leaves a name that is
// repeated further in to whoever reads that part, and can say where it is.
func readFields(data []byte, known ...string) (fields map[string]jsontext.Value, err error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true))
	if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) || decoder.PeekKind() != '{' {
		return nil, fmt.Errorf("it must be a JSON object with %q", known[0])
	}
	_, _ = decoder.ReadToken() // here and below, the text is known to be valid
	for fields = map[string]jsontext.Value{}; decoder.PeekKind() != '}'; {
		token, _ := decoder.ReadToken()
		name := token.String()
		if _, repeated := fields[name]; repeated {
			return nil, fmt.Errorf("%.60q is given twice", name)
		}
		value, _ := decoder.ReadValue()
		fields[name] = value.Clone()
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("it has no field %.60q, only %s", name, strings.Join(known, " and "))
		}
	}
	return fields, nil
}

func readList(fields map[string]jsontext.Value, name string) (list []jsontext.Value, err error) {
	if json.Unmarshal(fields[name], &list, jsontext.AllowDuplicateNames(true)) != nil || len(list) == 0 {
		return nil, fmt.Errorf("%q must be a list that is not empty", name)
	}
	return list, nil
}

func isNull(data jsontext.Value) bool { return data == nil || data.Kind() == 'n' }
