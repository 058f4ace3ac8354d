package approvals

import (
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

// A compilation is the costly part of an [Action]. It is immutable, and follows from its
// source alone, in which back ends are only described.
type compilation struct {
	source   policy.Definition
	compiled *policy.Action
	card     *card.Writer
}

// compilations has the newest compilation for each action's name, for as long as an action
// uses it. A reload therefore compiles only the actions that were edited.
var compilations sync.Map // of weak.Pointer[compilation]

func compile(source policy.Definition) (*compilation, policy.Flaws) {
	if entry, found := compilations.Load(source.Name); found {
		if c := entry.(weak.Pointer[compilation]).Value(); c != nil && reflect.DeepEqual(c.source, source) {
			return c, nil
		}
	}
	compiled, flaws := policy.Compile(source)
	writer := card.Compile(compiled, source.Card, &flaws)
	if len(flaws) > 0 {
		return nil, flaws
	}
	c := &compilation{source, compiled, writer}
	entry := weak.Make(c)
	compilations.Store(source.Name, entry)
	runtime.AddCleanup(c, func(name string) { compilations.CompareAndDelete(name, entry) }, source.Name)
	return c, nil
}
