package config

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/countersign-dev/countersign/internal/textfile"
)

// These bound what aliases can multiply a small file into.
const (
	maxNodes   = 1_000_000
	maxNesting = 40
)

// parseYAML returns the file's one document, or nil after reporting why not.
func (l *loader) parseYAML(file string, data []byte) *node {
	text, badLine := textfile.Decode(data)
	if badLine > 0 {
		l.fail(place{file, badLine}, notUnicode)
		return nil
	}
	documents, err := parseDocuments(text)
	if err != nil {
		line, message := explainSyntax(text, err)
		l.fail(place{file, line}, "not valid YAML: %s", message)
		return nil
	}
	if len(documents) == 0 {
		l.fail(place{file, 1}, "the file is empty")
		return nil
	}
	if len(documents) > 1 {
		l.fail(place{file, documents[1].Line}, "a second YAML document starts here and would be ignored; remove the --- line")
	}
	root := &node{loader: l, place: place{file, documents[0].Content[0].Line}}
	budget := maxNodes
	if !root.fill(documents[0].Content[0], 0, &budget) {
		return nil
	}
	return root
}

func parseDocuments(text string) ([]*yaml.Node, error) {
	stream, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var documents []*yaml.Node
	for {
		var document yaml.Node
		if err := stream.Load(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, &document)
		}
	}
}

// fill copies y into n, following aliases. It reports whether the result is bounded.
func (n *node) fill(y *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 || depth > maxNesting {
		n.loader.fail(n.place, "the file is too large or too deeply nested; look for an alias that repeats or contains itself")
		return false
	}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	switch {
	case y.Style&yaml.TaggedStyle != 0, y.Tag == "!":
		n.reject("YAML reads a leading ! as a tag and drops it; put the whole value in quotes")
	case y.Kind == yaml.ScalarNode:
		n.fillScalar(y)
	case y.Kind == yaml.SequenceNode:
		n.kind = sequence
		for _, item := range y.Content {
			if !n.add("", item.Line).fill(item, depth+1, budget) {
				return false
			}
		}
	default:
		return n.fillMapping(y, depth, budget)
	}
	return true
}

var (
	tightComment = regexp.MustCompile(`^#[^\s#]`)
	curlyQuoted  = regexp.MustCompile(`^[‘“„].*[’”“]$`)
)

func (n *node) fillScalar(y *yaml.Node) {
	n.kind, n.written, n.plain = scalar, y.Value, y.Style == 0
	if y.Tag == "!!null" {
		n.kind = null
	}
	if n.plain && strings.Contains(y.Value, " ") && tightComment.MatchString(y.LineComment) {
		n.warn("the value ends before the #, which starts a comment; quote the value to keep the rest, or put a space after the #")
	}
	if n.plain && curlyQuoted.MatchString(y.Value) {
		n.warn("curly quotes become part of the value; use straight ones")
	}
}

func (n *node) fillMapping(y *yaml.Node, depth int, budget *int) bool {
	n.kind = mapping
	seen := map[string]int{}
	for i := 0; i < len(y.Content); i += 2 {
		key, value := y.Content[i], y.Content[i+1]
		name := strings.TrimSpace(key.Value)
		switch {
		case key.Kind == yaml.MappingNode:
			n.reject("a value that starts with {{ needs quotes around it")
		case key.Tag == "!!merge":
			n.failAt(key.Line, "merge keys (<<) hide which value wins; write the keys out, or use an alias for the whole value")
		case key.Kind != yaml.ScalarNode, key.Style&yaml.TaggedStyle != 0, name == "":
			n.failAt(key.Line, "a key must be plain text")
		case seen[name] != 0:
			n.failAt(key.Line, "%s is given twice, first on line %d; keep one", quoteKey(name), seen[name])
		default:
			seen[name] = key.Line
			if !n.add(name, key.Line).fill(value, depth+1, budget) {
				return false
			}
		}
	}
	return true
}
