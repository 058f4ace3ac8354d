package approvals

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/internal/moreslices"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// A tracer says what the agent had read when it made a proposal. The steps of a plan share one.
type tracer struct {
	*provenance.Tracer
	labels []string // of the thread, before the proposal
}

func newTracer(tx *store.Tx, origin Origin) tracer {
	thread := provenance.Of(tx, origin.Thread)
	return tracer{provenance.NewTracer(tx, thread, names(slices.Concat(origin.Requesters, origin.Audience))), thread.Labels}
}

// trace sets r.Read, and the sources of the arguments that its card must mark.
func (t tracer) trace(p *Proposal, r *record) {
	r.Read = policy.Read{OnlyTrusted: !t.Untrusted(), Labels: union(t.labels, p.labels)}
	if p.supposed != nil {
		r.Read.OnlyTrusted = !p.supposed.untrusted()
	}
	args := p.inputs.values.Args
	if len(args) == 0 {
		return
	}
	r.Read.Origins = map[string]provenance.Origin{}
	for _, param := range p.action.compiled.Parameters {
		value, given := args[param.Name]
		if !given {
			continue
		}
		var found provenance.Finding
		if p.supposed != nil {
			found = p.supposed.finding(param.Name, value)
		} else if found = t.weakest(param, value); !found.Origin.IsEvidence() && param.IsDefault(value) {
			found = provenance.Finding{}
		}
		if r.Read.Origins[param.Name] = cmp.Or(found.Origin, provenance.Agent); found.Source != "" {
			r.Planted = append(r.Planted, planted{param.Name, found.Source})
		}
	}
}

// weakest gives a source only for text. Small numbers stand in almost any result.
func (t tracer) weakest(param policy.Parameter, argument any) (weakest provenance.Finding) {
	for value := range param.Values(argument) {
		found := t.Find(param.Name, jsonvalue.Display(value))
		if _, isText := value.(string); isText && found.Source != "" {
			return found
		} else if found.Origin.WeakerThan(weakest.Origin) {
			weakest.Origin = found.Origin
		}
	}
	return weakest
}

// A planted argument has text that was found only in untrusted text.
type planted struct {
	Argument string `json:"argument"`
	Source   string `json:"source"`
}

// plantedWarnings has one warning for each source.
func (r record) plantedWarnings() (warnings []Field) {
	for _, alike := range moreslices.GroupBy(r.Planted, func(p planted) string { return p.Source }) {
		var spans []Span
		for i, p := range alike {
			switch {
			case i > 0 && i == len(alike)-1:
				spans = append(spans, serverSpan(" and "))
			case i > 0:
				spans = append(spans, serverSpan(", "))
			}
			spans = append(spans, dataSpan(p.Argument))
		}
		words := " was not typed by %s. It comes from %s."
		if len(alike) > 1 {
			words = " were not typed by %s. They come from %s."
		}
		typist := "a requester"
		if len(r.Requesters) == 1 {
			typist = r.Requesters[0].Name
		}
		warnings = append(warnings, Field{Label: "⚠ Warning", Spans: append(spans, serverSpan(fmt.Sprintf(words, typist, alike[0].Source)))})
	}
	return warnings
}
