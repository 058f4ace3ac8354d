package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var unicodeForms = map[string]encoding.Encoding{
	"UTF-8":                unicode.UTF8,
	"UTF-8 with a mark":    unicode.UTF8BOM,
	"UTF-16LE":             unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"UTF-16LE with a mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE":             unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"UTF-16BE with a mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// longComment pushes all that follows it past the part of a file that detectors look at.
var longComment = "# " + strings.Repeat("x", 5000) + "\n"

func TestEveryFileLoadsInEveryUnicodeForm(t *testing.T) {
	const name = "José 李 𠮷"
	settings := longComment + "version: 1\nslack: {bot_token: {file: token}, app_token: b}\npeople: people.csv\nroles: {all: [" + name + "]}\nsessions: {start: all}\n"
	for form, e := range unicodeForms {
		for _, lineEnd := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			save := func(text string) string { return encoded(t, e, strings.ReplaceAll(text, "\n", lineEnd)) }
			dir := t.TempDir()
			write(t, dir, "token", save("dummy-é\n"))
			write(t, dir, "people.csv", save(longComment+"name,slack\n"+name+",U0JOSE\n"))
			cfg := load(t, dir, save(settings), env())
			assert.Empty(t, cfg.Warnings, "%s %q", form, lineEnd)
			assert.Equal(t, []string{name}, cfg.Roles["all"].People, "%s %q", form, lineEnd)
			assert.Equal(t, "dummy-é", cfg.Slack.BotToken.Reveal(), "%s %q", form, lineEnd)
		}
	}
}

func TestARepeatedMarkIsDropped(t *testing.T) {
	assert.Len(t, load(t, t.TempDir(), "\ufeff\ufeff"+reference, env()).Actions, 3)
}

func TestWindows1252IsReadOnlyInATableAndWithAWarning(t *testing.T) {
	for _, mark := range []string{"", "\ufeff"} {
		dir := t.TempDir()
		write(t, dir, "people.csv", mark+encoded(t, charmap.Windows1252, longComment+table))
		cfg := load(t, dir, withPeople("people.csv"), env())
		assert.Equal(t, "José O'Neil", cfg.People[0].Name)
		assert.ErrorContains(t, cfg.Warnings, "people.csv:3: the file is not UTF-8 and was read as Windows-1252")

		problems := refuse(t, dir, mark+encoded(t, charmap.Windows1252, longComment+"# é\n"+withPeople("people.csv")), env())
		assert.ErrorContains(t, problems, "countersign.yaml:2: this is not UTF-8 or UTF-16 text")
	}
}

func TestABinaryPeopleFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "people.csv", "PK\x03\x04\x14\x00\x06\x00")
	problems := refuse(t, dir, withPeople("people.csv"), env())
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "not a text file")
}
