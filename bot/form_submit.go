package bot

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// formState is what a submitted form holds.
type formState struct {
	Values map[string]map[string]struct { // by block, then by its one input
		Value    string   `json:"value"`
		Selected option   `json:"selected_option"`
		Ticked   []option `json:"selected_options"`
	} `json:"values"`
}

// text is what was written or chosen in a block.
func (f formState) text(block string) (text string) {
	for _, input := range f.Values[block] {
		text = input.Value + input.Selected.Value
	}
	return text
}

func (f formState) blocks() []string { return slices.Sorted(maps.Keys(f.Values)) }

func (f formState) ticked() (values []string) {
	for _, block := range f.blocks() {
		for _, input := range f.Values[block] {
			for _, box := range input.Ticked {
				values = append(values, box.Value)
			}
		}
	}
	return values
}

// A filledForm is a form with items or values, once it has been read.
type filledForm struct {
	// problems are by block. If there are any, the form is no decision yet.
	problems map[string]string
	// edited are the inputs that no longer hold what they began with.
	edited []typed.Input
	state  formState
}

// readForm gives d the items or the arguments of its form.
func (in *interactions) readForm(ctx context.Context, d *approvals.Decision, state formState) (filledForm, error) {
	form := filledForm{state: state}
	if d.Choice == approvals.LeaveOut {
		if d.Items = strings.Join(state.ticked(), ", "); d.Items == "" {
			form.problems = map[string]string{first(state.blocks()): "Tick at least one item to leave out."}
		}
		return form, nil
	}
	r, err := view(ctx, in.store, func(tx *store.Tx) approvals.Request { r, _ := approvals.Get(tx, d.Request); return r })
	inputs, _ := typed.Inputs(typed.Fields(r, in.approvals.Actions()))
	filled := map[string]string{}
	for block := range state.Values {
		filled[block] = state.text(block)
	}
	d.Arguments, form.problems = typed.Changed(inputs, filled)
	form.edited = slices.DeleteFunc(inputs, func(input typed.Input) bool { return filled[input.ID] == input.Initial })
	return form, err
}

// submitValues decides by a form that has items or values. If they do not fit, the form stays
// open and says why. inline is nil if it has closed, because the submission was put off.
func (in *interactions) submitValues(submitted press, state formState, inline *json.RawMessage) task {
	return submitted.task(func(ctx context.Context, canRetry bool) error {
		p := submitted
		form, err := in.readForm(ctx, &p.decision, state)
		if err != nil {
			return err
		}
		if len(form.problems) > 0 {
			if refused, err := in.refuseDraft(ctx, p); refused || err != nil {
				return err
			}
			if inline == nil {
				return handleOnce(ctx, in.store, p.digest, nil, func(tx *store.Tx) { p.answer(tx, in.store, form.handBack()) })
			}
		} else {
			p.misfit = func(tx *store.Tx, why string) {
				if form.problems = form.blame(why); inline == nil {
					p.answer(tx, in.store, form.handBack())
				}
			}
			if ruling, err := in.decisions.decide(ctx, p, canRetry); err != nil || ruling.Refusal != approvals.BadValues || inline == nil {
				return err
			}
		}
		*inline, err = json.Marshal(formErrors{"errors", form.problems})
		return err
	})
}

type formErrors struct {
	Action string            `json:"response_action"`
	Errors map[string]string `json:"errors"`
}

// blame puts a refusal under the input that it names. It has to go under some input to be seen.
func (f filledForm) blame(why string) map[string]string {
	block := first(f.state.blocks())
	if i := slices.IndexFunc(f.edited, func(in typed.Input) bool { return strings.Contains(why, " "+in.Name+" ") }); len(f.edited) > 0 {
		block = f.edited[max(i, 0)].ID
	}
	return map[string]string{block: why}
}

// handBack words the problems of a form that has closed, with all that its sender wrote in it.
func (f filledForm) handBack() string {
	said := []string{"Your form was not accepted, so nothing was changed."}
	for _, block := range slices.Sorted(maps.Keys(f.problems)) {
		said = append(said, f.problems[block])
	}
	for _, input := range f.edited {
		said = append(said, "You wrote for "+input.Name+": "+f.state.text(input.ID))
	}
	if reason := f.state.text(render.ReasonBlock); reason != "" {
		said = append(said, "Your reason was: "+reason)
	}
	return lines(said...)
}
