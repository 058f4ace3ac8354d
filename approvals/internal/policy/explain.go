package policy

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// maxProblems is how many mistakes one answer lists.
const maxProblems = 10

// A misfit is a value that failed validation. What is said of it repeats none of its text
// but the names of its fields, because people read that as the server's own words.
type misfit struct {
	name          string
	value, schema any
}

// explain returns a sentence for each mistake, in a fixed order.
func (m misfit) explain(err error) []string {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []string{err.Error()}
	}
	var sentences []string
	for _, cause := range causes(failure) {
		subject, _ := m.locate(cause.InstanceLocation)
		if sentence := fmt.Sprintf("%.600s", subject+" "+m.complaint(cause)); !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
		if len(sentences) > maxProblems {
			break
		}
	}
	return sentences
}

func joinProblems(problems []string) error {
	if len(problems) > maxProblems {
		problems = append(problems[:maxProblems:maxProblems], "there are more mistakes")
	}
	return errors.New(strings.Join(problems, "; "))
}

// causes lists the failures that must all be corrected.
func causes(failure *jsonschema.ValidationError) (all []*jsonschema.ValidationError) {
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
	default:
		return []*jsonschema.ValidationError{failure}
	}
	for _, cause := range failure.Causes {
		all = append(all, causes(cause)...)
	}
	byNumber := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	slices.SortStableFunc(all, func(a, b *jsonschema.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, byNumber)
	})
	return all
}

var plainName = regexp.MustCompile(`^\w{1,60}$`)

// locate names a part of the value, as in "sku in item 2 of lines", and returns that part.
func (m misfit) locate(path []string) (name string, part any) {
	name, part = m.name, m.value
	for _, step := range path {
		if _, isList := part.([]any); isList {
			index, _ := strconv.Atoi(step)
			name = fmt.Sprintf("item %d of %s", index+1, name)
		} else if plainName.MatchString(step) {
			name = step + " in " + name
		} else {
			name = fmt.Sprintf("%.60q in %s", step, name)
		}
		part = child(part, step)
	}
	return name, part
}

func child(value any, step string) any {
	if list, isList := value.([]any); isList {
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(list) {
			return list[index]
		}
	}
	fields, _ := value.(jsonvalue.Object)
	return fields[step]
}

// keyword returns the value of a keyword in the schema that failure comes from.
func (m misfit) keyword(failure *jsonschema.ValidationError, name string) any {
	document, pointer, _ := strings.Cut(failure.SchemaURL, "#")
	if document != schemaLocation {
		return nil
	}
	schema := m.schema
	for _, step := range strings.Split(pointer, "/")[1:] {
		step, _ = url.PathUnescape(step)
		schema = child(schema, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	return child(schema, name)
}

// alternatives says why the value is none of the things that anyOf or oneOf allows.
func (m misfit) alternatives(failure *jsonschema.ValidationError) string {
	var types, reasons []string
	for _, branch := range failure.Causes {
		if wrong, ok := branch.ErrorKind.(*kind.Type); ok && len(branch.InstanceLocation) == len(failure.InstanceLocation) {
			types = append(types, wrong.Want...)
		} else {
			reasons = append(reasons, strings.Join(m.explain(branch), ", and "))
		}
	}
	if len(reasons) == 0 {
		_, value := m.locate(failure.InstanceLocation)
		return wrongType(types, value)
	}
	if len(types) > 0 {
		reasons = append(reasons, "it must be "+typeNames(types))
	}
	return "fits none of its allowed forms (" + strings.Join(reasons, "; or ") + ")"
}
