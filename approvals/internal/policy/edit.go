package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// An Edit is how a definition differs from an earlier one.
type Edit struct {
	// Effect names the changed parts that bear on what a request does, or on what it holds
	// while it is open. An approval of the earlier definition says nothing of these.
	Effect []string
	// Rules is set if a rule has changed in more than its wording and where it sends messages.
	Rules bool
}

// OnlyWording reports whether the edit changes neither what runs nor who decides.
func (e Edit) OnlyWording() bool { return len(e.Effect) == 0 && !e.Rules }

// wording lists the keys of [Action.Text] that leave what a request does as it is. Any key that
// is not here, and is not the rules, counts as part of the effect.
var wording = []string{"description", "title", "fields", "links", "tables", "columns", "diffs", "result", "alone", "undo", "trusted", "all_trusted"}

// EditSince compares the action with the [Action.Text] of an earlier version.
func (a *Action) EditSince(earlier []byte) (edit Edit) {
	was, wasErr := essence(earlier)
	is, isErr := essence(a.Text)
	if wasErr != nil || isErr != nil {
		return Edit{Effect: []string{"the earlier one cannot be compared with it"}}
	}
	keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		switch {
		case jsonvalue.Same(was[key], is[key]):
		case key == "rules":
			edit.Rules = true
		default:
			edit.Effect = append(edit.Effect, key)
		}
	}
	return edit
}

// essence returns a definition without its wording.
func essence(text []byte) (jsonvalue.Object, error) {
	def, err := jsonvalue.ParseObject(text)
	if err != nil {
		return nil, err
	}
	for _, key := range wording {
		delete(def, key)
	}
	dropAnnotations(def["args"])
	rules, _ := def["rules"].([]any)
	for _, item := range rules {
		rule, _ := item.(jsonvalue.Object)
		if _, denies := rule["deny"]; denies {
			rule["deny"] = true
		}
		delete(rule, "remind")
		delete(rule, "send_to")
	}
	return def, nil
}

// dropAnnotations removes from a JSON Schema what only explains it. It follows the keywords
// that hold schemas, because an argument or a default may itself be called description.
func dropAnnotations(schema any) {
	if list, isList := schema.([]any); isList {
		for _, item := range list {
			dropAnnotations(item)
		}
	}
	keywords, _ := schema.(jsonvalue.Object)
	for keyword, value := range keywords {
		switch keyword {
		case "description", "title", "examples", "$comment":
			delete(keywords, keyword)
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf":
			dropAnnotations(value)
		case "properties", "patternProperties", "$defs", "definitions":
			named, _ := value.(jsonvalue.Object)
			for _, child := range named {
				dropAnnotations(child)
			}
		case "required": // its order follows the file, and means nothing
			names, _ := value.([]any)
			slices.SortFunc(names, func(a, b any) int { return strings.Compare(jsonvalue.Display(a), jsonvalue.Display(b)) })
		}
	}
}
