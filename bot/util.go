package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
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
	// Most optional fields are absent, and an error costs more than a decoding.
	if len(data) > 0 && jsonv2.Unmarshal(data, &value, stopAtFirstError) != nil {
		value = *new(T)
		_ = jsonv1.Unmarshal(data, &value) // as encoding/json does it
	}
	return value
}

// stopAtFirstError gives the result of encoding/json wherever all fits, in one pass and not two.
var stopAtFirstError = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// usualBody is the most memory that a body gets for only claiming a length.
const usualBody = 32 << 10

// readBody is [io.ReadAll] for an HTTP body that claims to be of this length, or -1.
func readBody(body io.Reader, length int64) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), usualBody)+bytes.MinRead))
	_, err := buffer.ReadFrom(body)
	return buffer.Bytes(), err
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
