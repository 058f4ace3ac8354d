package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-dev/countersign/internal/config"
)

const table = "name,slack,email\nJosé O'Neil,U0JOSE W0JOSE,jose@example.com\nKim,,kim@example.com\n"

func withPeople(file string) string {
	return "version: 1\nslack: {bot_token: a, app_token: b}\npeople: " + file + "\nroles: {all: [kim@example.com]}\nsessions: {start: all}\n"
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	text, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return text
}

func TestPeopleFilesAsAdminsSaveThem(t *testing.T) {
	tabs := strings.ReplaceAll(table, ",", "\t")
	for file, text := range map[string]string{
		"plain.csv":     table,
		"windows.CSV":   "\ufeff" + strings.ReplaceAll(table, "\n", "\r\n"),
		"mac.csv":       strings.ReplaceAll(table, "\n", "\r"),
		"semicolon.csv": "sep=;\n" + strings.ReplaceAll(table, ",", ";"),
		"utf16.txt":     encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), tabs),
		"unmarked.tsv":  encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), tabs),
		"ansi.csv":      encoded(t, charmap.Windows1252, table),
		"typeset.csv":   strings.Replace(table, "José O'Neil", "Jose\u0301\u00a0O’Neil", 1),
		"export.csv": "Accounts,,,\n\nTeam,E-mail Address, Full Name ,Slack Member ID\n" +
			`"Sales, EMEA", JOSE@Example.com , José  O'Neil , "U0JOSE, W0JOSE" ` + "\n,,,\n\nLegal,mailto:kim@example.com,Kim\n",
		"named.yaml":  "José O'Neil: {slack: [U0JOSE, W0JOSE], email: jose@example.com}\nKim: {email: kim@example.com}\n",
		"listed.yaml": "people:\n- {name: José O'Neil, slack: U0JOSE W0JOSE, email: jose@example.com}\n- {name: Kim, email: KIM@example.com}\n",
	} {
		t.Run(file, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, file, text)
			cfg := load(t, dir, withPeople(file), env())
			assert.Equal(t, []config.Person{
				{Name: "José O'Neil", Accounts: []string{"U0JOSE", "W0JOSE"}, Email: "jose@example.com"},
				{Name: "Kim", Email: "kim@example.com"},
			}, cfg.People)
			assert.Equal(t, []string{"Kim"}, cfg.Roles["all"].People)
		})
	}
}

func TestPeopleFileWithoutNamesIsWatched(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "people.csv", "Email,Slak\nKim@Example.com,U0KIM\n")
	later := time.Now().Add(time.Hour).Truncate(time.Second)
	require.NoError(t, os.Chtimes(path, later, later))

	cfg := load(t, dir, withPeople("people.csv"), env())
	assert.Equal(t, []config.Person{{Name: "kim@example.com", Email: "kim@example.com"}}, cfg.People)
	assert.ErrorContains(t, cfg.Warnings, `people.csv:1: the column "slak" is ignored`)
	assert.True(t, later.Equal(cfg.Written))
	assertWatches(t, cfg, path)
}

func TestPeopleProblemsNameTheirOwnFile(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{table + "\"Ada,U0ADA,\nBo,U0BO,\n", 4, "quote"},
		{table + "Ada,U0ADA,\"ada@example.com", 4, "quote"},
		{table + "A\"da,U0ADA,\"note\nEve,U0EVE,\n\"\n", 4, "quote"},
		{table + "A\"d\"a,U0ADA,\"note\nEve,U0EVE,\n\"\n", 4, "quote"},
		{"Staff\n\nname,slack\nKim,kim\n", 4, "not a Slack account ID"},
		{"email,email\nkim@example.com,boss@example.com\n", 2, "two columns"},
		{"Kim,kim@example.com\n", 1, "no header"},
		{"", 1, "no header"},
	} {
		dir := t.TempDir()
		write(t, dir, "people.csv", c.text)
		problems := refuse(t, dir, withPeople("people.csv"), env())
		require.Len(t, problems, 1, c.text)
		assert.Equal(t, filepath.Join(dir, "people.csv"), problems[0].File)
		assert.Equal(t, c.line, problems[0].Line, c.text)
		assert.Contains(t, problems[0].Message, c.want)
	}
}

func TestMissingPeopleFileIsAnErrorEvenWhenLenient(t *testing.T) {
	problems := refuse(t, t.TempDir(), withPeople("people.csv"), config.Options{Lenient: true})
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].String(), `:3: people: cannot read "people.csv"`)
}
