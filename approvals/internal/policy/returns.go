package policy

import (
	"errors"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
)

// checkReturns refuses what would need a result that is sent and not kept.
func (a *Action) checkReturns(found *Flaws) {
	returns := a.def.Returns
	switch returns.To {
	case "":
		return
	case "thread":
	case "requester":
		if a.def.Card.Result != "" {
			found.Add(errors.New("with `returns.to: requester` only that person may see the result, so no card can show it; remove this"), "card", "result")
		}
	default:
		found.Add(fmt.Errorf("a result goes to requester or thread, not to %q", returns.To), "returns", "to")
	}
	if returns.AllTrusted || len(returns.Trusted) > 0 {
		found.Add(errors.New("with `returns.to` the agent never sees the result, so none of it can be trusted; remove one of the two"), "returns", "trusted")
	}
	isResult := func(e ast.NavigableExpr) bool { return e.AsIdent() == "result" }
	for i, e := range a.undoArguments {
		if e != nil && slices.ContainsFunc(descendants(e.tree, e.tree.Expr(), ast.IdentKind), isResult) {
			found.Add(errors.New("with `returns.to` the result is not kept, so an undo cannot read it; use args or facts"), "undo", "args", a.def.Undo.Arguments[i].Name)
		}
	}
}
