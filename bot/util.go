package bot

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/countersign-dev/countersign/store"
)

// view returns what fn reads from the store.
func view[T any](ctx context.Context, s *store.Store, fn func(*store.Tx) T) (result T, err error) {
	err = s.View(ctx, func(tx *store.Tx) error { result = fn(tx); return nil })
	return result, err
}

// decodeLenient decodes what fits and skips the rest: a field of a new shape must not
// cost the message.
func decodeLenient[T any](data json.RawMessage) (value T) {
	_ = jsonv1.Unmarshal(data, &value) // as encoding/json does it, and faster
	return value
}

// lines joins those of parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

func first[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[0]
	}
	return item
}
