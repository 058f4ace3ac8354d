package slacksim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// inputState is what one input holds. Slack sends null for a value that was left empty.
type inputState struct {
	Type     string   `json:"type"`
	Value    *string  `json:"value"`
	Selected *option  `json:"selected_option,omitempty"`
	Ticked   []option `json:"selected_options,omitempty"`
}

// fill applies the checks that Slack's client makes before it submits.
func (m Modal) fill(values map[string]string) (wireView, error) {
	view, unused, problems := m.view, maps.Clone(values), FormErrors{}
	view.State.Values = map[string]map[string]inputState{}
	take := func(initial string, keys ...string) string {
		for _, key := range keys {
			if given, ok := values[key]; ok {
				initial = given
				delete(unused, key)
			}
		}
		return initial
	}
	for _, input := range slices.Concat(controls(m.blocks, "plain_text_input"), controls(m.blocks, "static_select"), controls(m.blocks, "checkboxes")) {
		state, problem := input.fillIn(take)
		if problem == "" && !input.Optional && state.Value == nil && state.Selected == nil && state.Ticked == nil {
			problem = "Please complete this required field."
		}
		if problem != "" {
			problems[input.BlockID] = problem
		}
		view.State.Values[input.BlockID] = map[string]inputState{input.ActionID: state}
	}
	if len(unused) > 0 {
		return view, fmt.Errorf("slacksim: the modal has no input %q", slices.Sorted(maps.Keys(unused)))
	}
	if len(problems) > 0 {
		return view, problems
	}
	return view, nil
}

// fillIn takes what was given under any of some keys, or else the initial value.
func (n node) fillIn(take func(initial string, keys ...string) string) (state inputState, problem string) {
	state.Type = n.Type
	if n.Type == "checkboxes" {
		for _, o := range n.Options {
			if take("", o.Value) != "" {
				state.Ticked = append(state.Ticked, o)
			}
		}
		return state, ""
	}
	if n.InitialOption != nil {
		n.InitialValue = n.InitialOption.Value
	}
	value := take(n.InitialValue, n.Label.Text, n.ActionID, n.BlockID)
	chosen := slices.IndexFunc(n.Options, func(o option) bool { return o.Value == value })
	switch size, most := length(value), cmp.Or(n.MaxLength, 3000); {
	case size == 0:
	case chosen >= 0:
		state.Selected = &n.Options[chosen]
	case n.Type == "static_select":
		problem = "Choose one of the options."
	case size < n.MinLength || size > most:
		problem = fmt.Sprintf("Enter between %d and %d characters.", max(n.MinLength, 1), most)
	default:
		state.Value = &value
	}
	return state, problem
}
