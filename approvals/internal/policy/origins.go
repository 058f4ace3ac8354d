package policy

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/internal/provenance"
)

// Read is what the agent had read when it proposed. The zero value assumes the worst.
type Read struct {
	// Origins are by argument.
	Origins map[string]provenance.Origin `json:"origins,omitempty"`
	// OnlyTrusted is the opposite of thread.untrusted.
	OnlyTrusted bool     `json:"only_trusted,omitzero"`
	Labels      []string `json:"labels,omitempty"`
}

var threadFields = []string{"untrusted", "labels"}

func (r Read) addTo(v variables) {
	args, _ := v.stored["args"].(jsonvalue.Object)
	v.set("thread", func() any {
		return jsonvalue.Object{"untrusted": !r.OnlyTrusted, "labels": append([]string{}, r.Labels...)}
	})
	v.set("origin", func() any {
		origins := map[string]string{}
		for name := range args {
			origins[name] = string(cmp.Or(r.Origins[name], provenance.Untrusted))
		}
		return origins
	})
}

// Values yields all that the agent chose in an argument: each string, number and boolean, and
// each key that the schema does not name. It yields "" for null and for an empty list or object,
// since those can clear a field.
func (p Parameter) Values(argument any) iter.Seq[any] {
	named := map[string]bool{}
	noteProperties(p.raw, named)
	return func(yield func(any) bool) { yieldValues(argument, named, yield) }
}

func yieldValues(value any, named map[string]bool, yield func(any) bool) (more bool) {
	switch v := value.(type) {
	case nil:
	case []any:
		if len(v) > 0 {
			return !slices.ContainsFunc(v, func(item any) bool { return !yieldValues(item, named, yield) })
		}
	case jsonvalue.Object:
		if len(v) > 0 {
			return !slices.ContainsFunc(slices.Sorted(maps.Keys(v)), func(key string) bool {
				return !named[key] && !yield(key) || !yieldValues(v[key], named, yield)
			})
		}
	default:
		return yield(value)
	}
	return yield("")
}

// IsDefault reports whether argument is what the admin wrote for an agent that gives none.
func (p Parameter) IsDefault(argument any) bool {
	return p.fallback != nil && jsonvalue.Same(argument, p.fallback)
}

func noteProperties(schema any, names map[string]bool) {
	list, _ := schema.([]any)
	keywords, _ := schema.(jsonvalue.Object)
	properties, _ := keywords["properties"].(jsonvalue.Object)
	for name := range properties {
		names[name] = true
	}
	for _, child := range slices.AppendSeq(slices.Clip(list), maps.Values(keywords)) {
		noteProperties(child, names)
	}
}

// checkRead refuses a field of origin or thread that does not exist, and a comparison with a word
// that is no origin. Either would keep a rule that denies from ever matching.
func (a *Action) checkRead(tree *ast.AST) error {
	// A rule from before these names existed may use them for a variable of its own.
	var own []string
	for _, loop := range descendants(tree, tree.Expr(), ast.ComprehensionKind) {
		own = append(own, loop.AsComprehension().IterVar())
	}
	is := func(e ast.Expr, root string) bool {
		return e.AsSelect().Operand().AsIdent() == root && !slices.Contains(own, root)
	}
	for _, e := range descendants(tree, tree.Expr(), ast.SelectKind) {
		switch field := e.AsSelect().FieldName(); {
		case is(e, "thread") && !slices.Contains(threadFields, field):
			return fmt.Errorf("a thread has no %s, only %s", field, strings.Join(threadFields, " and "))
		case is(e, "origin"):
			if err := a.CheckName("args", field); err != nil {
				return fmt.Errorf("origin.%s names no argument: %w", field, err)
			}
		}
	}
	for _, e := range descendants(tree, tree.Expr(), ast.CallKind) {
		call := e.AsCall()
		if !slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, call.FunctionName()) ||
			!slices.ContainsFunc(call.Args(), func(side ast.Expr) bool { return is(side, "origin") }) {
			continue
		}
		for _, side := range slices.Concat(call.Args(), call.Args()[1].AsList().Elements()) {
			if word, written := side.AsLiteral().(types.String); written && !slices.Contains(provenance.Origins, provenance.Origin(word)) {
				return fmt.Errorf("an origin is never %q; it is one of %q", string(word), provenance.Origins)
			}
		}
	}
	return nil
}

// doubtAboutRead looks at one comparison in the rule at index.
func (a *Action) doubtAboutRead(call ast.CallExpr, index int) error {
	if len(call.Args()) != 2 {
		return nil
	}
	left, right := call.Args()[0], call.Args()[1]
	if label, written := left.AsLiteral().(types.String); written && call.FunctionName() == operators.In &&
		right.AsSelect().Operand().AsIdent() == "thread" && string(label) != a.def.Label && !slices.Contains(a.def.Accepts, string(label)) {
		return fmt.Errorf("the thread never has the label %q here, because this action neither has nor accepts it", string(label))
	}
	if left.AsSelect().Operand().AsIdent() != "origin" {
		return nil
	}
	words := append([]ast.Expr{right}, right.AsList().Elements()...)
	names := func(origin provenance.Origin) bool {
		return slices.ContainsFunc(words, func(word ast.Expr) bool { return word.AsLiteral() == types.String(origin) })
	}
	if names(provenance.Untrusted) == names(provenance.Agent) { // it treats the two alike
		return nil
	}
	matchesAgent := names(provenance.Agent) != (call.FunctionName() == operators.NotEquals)
	allowsRest := slices.ContainsFunc(a.rules[index+1:], func(r rule) bool { return r.Allow && r.when == nil })
	if matchesAgent && a.rules[index].Allow || !matchesAgent && allowsRest {
		return errors.New(`an agent can get past this by respelling a planted value; allow only if the origin is "typed" or "trusted"`)
	}
	return nil
}
