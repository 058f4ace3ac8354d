package config

import (
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/internal/textfile"
)

const redacted = "[redacted]"

// A Secret prints, logs and marshals as [redacted].
type Secret string

// Reveal returns the value, for the one call that needs it.
func (s Secret) Reveal() string { return string(s) }

func (Secret) String() string { return redacted }

// Format covers the verbs that would bypass String, such as %#v and %d.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue implements [slog.LogValuer].
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// MarshalText serves JSON and YAML encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// Taken literally, another program's way to name a variable is a guessable secret.
var otherVariableSyntax = regexp.MustCompile(`^(\$[A-Z_][A-Z0-9_]*|\$\([A-Z0-9_]+\)|%[A-Z0-9_]+%|\$?\{\{.*\}\})$`)

// secret reads a value or {file: PATH} that must not be empty.
func (n *node) secret() Secret {
	value, found := n.findSecret()
	if found && value == "" {
		n.reportMissing(true, "the secret is empty; check the variable or file that it comes from")
	}
	return value
}

func (n *node) findSecret() (value Secret, found bool) {
	var text string
	switch {
	case n.kind == mapping && len(n.children) == 1 && n.has("file"):
		text, found = n.get("file").secretFile()
	case n.kind == mapping, n.kind == sequence:
		n.fail("expected a value, ${NAME} or {file: PATH}")
	case otherVariableSyntax.MatchString(n.written):
		n.fail("write ${NAME} to read an environment variable")
	default:
		text, found = n.expanded(true)
	}
	if text = strings.TrimSpace(text); strings.ContainsFunc(text, unicode.IsControl) {
		n.fail("the secret has a line break or control character inside it; give only the value")
		return "", false
	}
	return Secret(text), found
}

// secretFile never names the file, in case a secret was pasted in place of its path.
func (n *node) secretFile() (string, bool) {
	path, ok := n.expanded(true)
	if !ok {
		return "", false
	}
	data, _, err := n.loader.readFile(n.resolve(path))
	if err != nil {
		n.reportMissing(true, fmt.Sprintf("cannot read the file (%v); a relative path starts at the main file's folder", err))
		return "", false
	}
	text, badLine := textfile.Decode(data)
	if badLine > 0 {
		n.fail(notUnicode)
		return "", false
	}
	return text, true
}

// reportMissing reports a value that is missing from this machine, not from the file.
func (n *node) reportMissing(secret bool, message string) {
	switch {
	case n.isReplaced():
	case secret && n.loader.opts.Lenient:
		n.warn("%s", message)
	default:
		n.fail("%s", message)
	}
}
