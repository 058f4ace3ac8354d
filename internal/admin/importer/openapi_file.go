package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/textfile"
)

// parseSpecification reads OpenAPI 3 or Swagger 2, as JSON or YAML.
func parseSpecification(data []byte) (*specification, error) {
	text, badLine := textfile.Decode(data)
	if badLine > 0 {
		return nil, fmt.Errorf("line %d is not Unicode text; save the file as UTF-8", badLine)
	}
	var document any
	var err error
	switch start := strings.TrimSpace(text); {
	case start == "":
		return nil, errors.New("the file is empty")
	case start[0] == '<':
		return nil, errors.New("this is HTML or XML, not a specification; save the JSON or YAML file that the page links to")
	case start[0] == '{':
		document, err = parseJSON(text)
	default:
		document, err = parseYAML(text)
	}
	if err != nil {
		return nil, err
	}
	root, _ := document.(jsonObject)
	version := cmp.Or(versionOf(root["openapi"]), versionOf(root["swagger"]))
	major, _, _ := strings.Cut(version, ".")
	if version == "" {
		return nil, errors.New("this is not an OpenAPI 3 or Swagger 2 specification: it has no top-level key openapi or swagger")
	} else if major != "2" && major != "3" {
		return nil, fmt.Errorf("this is version %s; only OpenAPI 3 and Swagger 2 can be imported", comment(version))
	}
	s := &specification{root: root, swagger: major == "2"}
	return s, decode(root, s)
}

// versionOf also takes a number, which is what YAML makes of 2.0 without quotes.
func versionOf(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	text, _ := value.(string)
	return strings.TrimSpace(text)
}

func parseJSON(text string) (document any, err error) {
	err = json.Unmarshal([]byte(text), &document)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n")
		return nil, fmt.Errorf("line %d is not valid JSON: %s", line, comment(syntax.Err.Error()))
	} else if err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", comment(err.Error()))
	}
	return document, nil
}

// parseYAML gives the same types as parseJSON.
func parseYAML(text string) (document any, err error) {
	documents, line, mistake := config.ParseDocuments(text)
	switch {
	case mistake != "":
		return nil, fmt.Errorf("line %d is not valid JSON or YAML: %s", line, comment(mistake))
	case len(documents) == 0:
		return nil, nil
	case len(documents) > 1:
		return nil, fmt.Errorf("a second YAML document starts on line %d; give one specification", documents[1].Line)
	}
	keepAsText(documents[0])
	var value any
	if err := documents[0].Decode(&value); err != nil {
		return nil, fmt.Errorf("not valid JSON or YAML: %s", comment(err.Error()))
	}
	err = decode(value, &document)
	return document, err
}

// keepAsText marks what JSON has no other type for: keys such as 200, dates and infinity.
func keepAsText(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge"
		var number float64
		isEndless := child.Tag == "!!float" && child.Decode(&number) == nil && (math.IsInf(number, 0) || math.IsNaN(number))
		if child.Kind == yaml.ScalarNode && (isKey || isEndless || child.Tag == "!!timestamp") {
			child.Tag = "!!str"
		}
		keepAsText(child)
	}
}

// decode gives a part of the specification its type.
func decode[T any](value any, into *T) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the specification has the wrong kind of value at %s", comment(string(wrong.JSONPointer)))
	} else if err != nil {
		return fmt.Errorf("the specification is not valid: %s", comment(err.Error()))
	}
	return nil
}
