package approvals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/internal/memory"
)

// A request's facts are stored with it and decoded at each step, so they have tighter
// limits than the answers that they are selected from.
const (
	maxFacts        = 1 << 20
	maxDecodedFacts = 24 << 20
)

var (
	errLargeFacts = fmt.Errorf("the facts are too large: together they may have %d MiB, and take %d MiB once decoded; an admin has to keep less with `select`",
		maxFacts>>20, maxDecodedFacts>>20)
	errNoRoom = errors.New("there is no room to keep the facts")
)

// A bulk is the size of some arguments or facts.
type bulk struct{ encoded, decoded int }

func (b bulk) with(data []byte) bulk {
	return bulk{b.encoded + len(data), b.decoded + memory.DecodedSize(data)}
}

// kept counts the copies in the request, its audit record and the store's writes.
func (b bulk) kept() int { return b.decoded + 8*b.encoded }

// addFact adds the fact that in has just been given, and fails past the limits.
func (b *bulk) addFact(in Inputs, name string) error {
	if *b = b.with(jsonvalue.Canonical(in.values.Facts[name])); b.encoded > maxFacts || b.decoded > maxDecodedFacts {
		return errLargeFacts
	}
	return nil
}

// parseArguments waits until hold has room for them, and returns how much they take.
func (a *Action) parseArguments(ctx context.Context, hold *memory.Hold, raw []byte) (args jsonvalue.Object, size int, err error) {
	size = bulk{}.with(raw).kept()
	if err := hold.Grow(ctx, a.memoryOwner(), size); err != nil {
		return nil, 0, err
	}
	defer memory.Take(a.memoryOwner(), 4*size)() // a schema may find fault with every value
	args, err = a.compiled.ParseArguments(raw)
	return args, size, err
}

// readAndKeepFacts is readFacts for a proposal, of which any number may be under way. It
// counts the facts in hold, on top of base. If they do not fit it drops them, since to wait
// with them would take the same memory, and reads them again when there is room.
func (a *Action) readAndKeepFacts(ctx context.Context, hold *memory.Hold, base int, in Inputs, known map[string]json.RawMessage) (Inputs, error) {
	for {
		var size int
		read, err := a.readFactsWhile(ctx, in, known, func(facts bulk) bool {
			size = base + facts.kept()
			return hold.TryGrow(a.memoryOwner(), size)
		})
		if !errors.Is(err, errNoRoom) {
			return read, err
		}
		if err := hold.Grow(ctx, a.memoryOwner(), size); err != nil {
			return in, err
		}
	}
}

// keep waits until hold has room for r's inputs, both as they were shown and as the second
// check will read them. It comes first, so that no write waits inside its target's transaction.
func (r record) keep(ctx context.Context, hold *memory.Hold) error {
	size := bulk{}.with(r.Arguments).with(r.Facts).with(r.Facts).kept()
	if r.leadsTransaction() { // the other steps have not been read yet
		size += bulk{encoded: maxPlan}.kept()
	}
	return hold.Grow(ctx, actionOwner(r.Action), size)
}

func (a *Action) memoryOwner() string { return actionOwner(a.def.Name) }

func actionOwner(name string) string { return "action " + name }

// run runs effect, and keeps the back end's answer counted until it has been trimmed.
func (a *Action) run(ctx context.Context, effect Effect) (*outcome, error) {
	ctx, answer := memory.ForAnswer(ctx)
	defer answer.Release()
	reader, ok := a.def.Runner.(partialRunner)
	if !ok {
		result, err := a.def.Runner.Run(ctx, effect)
		return a.outcomeOf(effect.Inputs, result, err)
	}
	result, whyNotAll, err := reader.RunPartly(ctx, effect)
	o, err := a.outcomeOf(effect.Inputs, result, err)
	switch incomplete := "The list is incomplete: " + whyNotAll + "."; {
	case o == nil, whyNotAll == "", o.NoParcel != "":
	case o.Parcel != nil:
		o.Parcel.Incomplete = incomplete
	default:
		o.Reason = strings.TrimSpace(incomplete + " " + o.Reason)
	}
	return o, err
}

// A partialRunner is a Runner that may return only the beginning of a list. Why it did goes
// into the outcome's reason, where no select can drop it.
type partialRunner interface {
	RunPartly(ctx context.Context, e Effect) (result json.RawMessage, whyNotAll string, err error)
}
