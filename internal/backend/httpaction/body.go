package httpaction

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

const jsonType = "application/json"

// A Body makes what a request carries. The zero Body is none.
type Body struct {
	contentType string
	encode      func(approvals.Inputs) ([]byte, error)
}

// Arguments is a body of the arguments as JSON.
func Arguments() Body {
	return Body{jsonType, func(in approvals.Inputs) ([]byte, error) { return in.Arguments(), nil }}
}

// JSON is a body of the operator's JSON, with placeholders in its strings.
func JSON(source json.RawMessage, scope backend.Scope) (Body, error) {
	tree, err := backend.ParseTree(source, scope)
	return Body{jsonType, func(in approvals.Inputs) ([]byte, error) { return tree.Expand(in) }}, err
}

// Form is [JSON] of an object, sent as a form with nested keys such as items[0][price].
func Form(source json.RawMessage, scope backend.Scope) (Body, error) {
	body, err := JSON(source, scope)
	return Body{"application/x-www-form-urlencoded", func(in approvals.Inputs) ([]byte, error) {
		data, err := body.encode(in)
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		var fields map[string]any
		if err := decoder.Decode(&fields); err != nil {
			return nil, err
		}
		form := url.Values{}
		for name, field := range fields {
			if err := flatten(form, name, field); err != nil {
				return nil, err
			}
		}
		return []byte(form.Encode()), nil
	}}, err
}

// flatten writes nothing for an empty list or object: to Stripe, an empty value means
// "delete all of these", which only an explicit null should say.
func flatten(form url.Values, key string, value any) error {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if name == "" || strings.ContainsAny(name, "[]") {
				return errors.New("a nested key in a form may not be empty or hold a square bracket")
			}
			if err := flatten(form, key+"["+name+"]", field); err != nil {
				return err
			}
		}
		return nil
	case []any:
		for i, item := range value {
			if err := flatten(form, fmt.Sprintf("%s[%d]", key, i), item); err != nil {
				return err
			}
		}
		return nil
	case nil:
		form.Add(key, "")
	default:
		form.Add(key, backend.Format(value))
	}
	if len(form[key]) > 1 {
		return errors.New("two values in the form have the same key")
	}
	return nil
}
