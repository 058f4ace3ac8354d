package importer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// These write YAML that the configuration reads back as it was given: on one line, in
// printable ASCII, and with no variable in it.

var (
	bareWord = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	// A dollar sign before {{ is itself already.
	variableStart = regexp.MustCompile(`\$\{\{?`)
	// notText are words that some YAML reader takes for another type.
	notText = []string{"null", "true", "false", "yes", "no", "on", "off"}
)

func yamlKey(key string) string {
	if folded := strings.ToLower(key); bareWord.MatchString(key) && !slices.Contains(notText, folded) {
		return key
	}
	return strconv.QuoteToASCII(key) // each of Go's escapes is one of YAML's
}

func yamlText(text string) string { return yamlKey(escapeVariables(text)) }

func yamlVariable(name string) string { return yamlKey("${" + name + "}") }

func escapeVariables(text string) string {
	return variableStart.ReplaceAllStringFunc(text, func(start string) string {
		if start == "${" {
			return "$${"
		}
		return start
	})
}

// block puts lines under a key. With no lines there is no key either.
func block(key string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	indented := []string{key + ":"}
	for _, line := range lines {
		indented = append(indented, "  "+line)
	}
	return indented
}

// section is a top-level key with one entry.
func section(key, name string, lines []string) string {
	return strings.Join(block(key, block(yamlKey(name), lines)), "\n") + "\n\n"
}

func yamlList(texts []string) string { return yamlSequence(texts, yamlText) }

func yamlSequence[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return "[" + strings.Join(written, ", ") + "]"
}

func yamlMapping(fields []string) string { return "{" + strings.Join(fields, ", ") + "}" }

func yamlObject(object jsonObject, write func(key string) string) string {
	var fields []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		fields = append(fields, yamlKey(key)+": "+write(key))
	}
	return yamlMapping(fields)
}

func yamlValue(value any) string {
	switch value := value.(type) {
	case string:
		return yamlText(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	case []any:
		return yamlSequence(value, yamlValue)
	case jsonObject:
		return yamlObject(value, func(key string) string { return yamlValue(value[key]) })
	}
	return "null"
}

// comment quotes a source's prose, so that it can neither leave its line, steer a
// terminal nor pass for a directive to an editor.
func comment(text string) string {
	const maxLength = 300
	text = strings.Join(strings.Fields(text), " ")
	quoted := fmt.Sprintf("%+.*q", maxLength, text)
	if more := utf8.RuneCountInString(text) - maxLength; more > 0 {
		quoted += fmt.Sprintf(" (and %d more characters)", more)
	}
	return quoted
}
