package importer

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// resolve follows references within the source, and no others. A reference that
// it cannot follow stays in the result.
func (d *schemaDrafter) resolve(value any) jsonObject {
	schema, _ := value.(jsonObject)
	for range draftDepth {
		ref, _ := schema["$ref"].(string)
		target := d.lookUp(ref)
		if target == nil {
			break
		}
		merged, conflict := maps.Clone(target), false
		for keyword, own := range schema {
			if keyword == "$ref" {
				continue
			}
			if theirs, both := target[keyword]; both && keyword != "default" && !slices.Contains(ignoredKeywords, keyword) {
				conflict = conflict || !reflect.DeepEqual(own, theirs)
			}
			merged[keyword] = own
		}
		if conflict { // both apply
			own, _ := schema["allOf"].([]any)
			merged = maps.Clone(schema)
			delete(merged, "$ref")
			merged["allOf"] = append(slices.Clip(own), target)
			if merged["type"] == nil && target["type"] != nil {
				merged["type"] = target["type"]
			}
		}
		schema = merged
	}
	return schema
}

func (d *schemaDrafter) lookUp(ref string) jsonObject {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	var at any = d.root
	for step := range jsontext.Pointer(pointer).Tokens() {
		list, _ := at.([]any)
		object, _ := at.(jsonObject)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			at = list[i]
		} else {
			at = object[step]
		}
	}
	target, _ := at.(jsonObject)
	return target
}
