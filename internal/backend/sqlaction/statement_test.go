package sqlaction

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	lite = []*dialect{&sqliteDialect}
	pg   = []*dialect{&postgresDialect}
	both = []*dialect{&sqliteDialect, &postgresDialect}
)

// In want, ¤ stands for the dialect's marker. An empty want is the text unchanged.
var accepted = []struct {
	dialects   []*dialect
	text, want string
}{
	{both, "SELECT :b,:a,:b", "SELECT  ¤1, ¤2, ¤1"},
	{both, "select:a ; -- :c\n;", "select ¤1"},
	{both, `SELECT ':c'';', "x"":c" /* :c; ' */, é$1 -- ?` + "\n, 1", ""},
	{both, `SELECT '\', :a`, `SELECT '\',  ¤1`},
	{both, "/* why */ (SELECT ')')", ""},
	{lite, "SELECT [:c], `:c`", ""},
	{lite, "SELECT /* /* */ :a", "SELECT /* /* */  ?1"},
	{lite, "SELECT --\r:c\n1", ""},
	{pg, "SELECT --\r:a", "SELECT --\r $1"},
	{pg, "SELECT :a::int, x[1:2], x[:b]", "SELECT  $1::int, x[1:2], x[ $2]"},
	{pg, `SELECT /* /* :c */ :c */ $$:c;$$, $x$ $$ :c $x$, E'\':c''\\'`, ""},
	{pg, "SELECT e'a' -- on\n '\\':c'", ""},
	{pg, `SELECT date'\', :a`, `SELECT date'\',  $1`},
	{pg, "SELECT j ?| k, j @> k, j <@k, j @? k, t @@q", ""},
}

func TestPlaceholdersAreNumbered(t *testing.T) {
	for _, c := range accepted {
		for _, d := range c.dialects {
			want := strings.ReplaceAll(c.want, "¤", d.marker)
			if want == "" {
				want = c.text
			}
			s, err := d.parseRead(c.text, []string{"a", "b"})
			require.NoError(t, err, c.text)
			assert.Equal(t, want, s.text)
		}
	}
}

var refused = []struct {
	dialects      []*dialect
	text, message string
}{
	{both, " ; -- nothing", "empty"},
	{both, "SELECT :c", "args are: a, b"},
	{both, "SELECT ?", "write :name"},
	{both, "SELECT $1", "write :name"},
	{both, "SELECT @a", "write :name"},
	{both, "SELECT $a", "write :name"},
	{both, "SELECT 1; SELECT 2", "more than one statement"},
	{both, "SELECT 'a", "never closed"},
	{both, `SELECT "a`, "never closed"},
	{both, "SELECT 1 /*/", "never closed"},
	{both, "SELECT 1) UNION (SELECT 2", "parentheses"},
	{both, "SELECT 1\x00", "NUL"},
	{both, "DELETE FROM t", "begin with one of SELECT"},
	{both, "SELECT * FROM t for /**/ update", "remove its FOR clause"},
	{lite, "SELECT :a::text", "CAST"},
	{lite, "SELECT :1", "write :name"},
	{lite, "SELECT [a", "never closed"},
	{pg, `SELECT E'\'`, "never closed"},
	{pg, "SELECT $x$ $y$", "never closed"},
	{pg, "SELECT 1 /* /* */", "never closed"},
}

func TestMistakesSayWhatToDo(t *testing.T) {
	for _, c := range refused {
		for _, d := range c.dialects {
			_, err := d.parseRead(c.text, []string{"a", "b"})
			assert.ErrorContains(t, err, c.message, c.text)
		}
	}
}

func TestExecCannotLeaveItsTransaction(t *testing.T) {
	postgres, err := Postgres("postgres://app@127.0.0.1/unused")
	require.NoError(t, err)
	for _, db := range []*Database{SQLite("/unused"), postgres} {
		for _, text := range []string{
			"COMMIT", "/* */ end", "ROLLBACK", "BEGIN", "SAVEPOINT s", "PREPARE TRANSACTION 'x'", "ATTACH 'x' AS y",
			"PRAGMA foreign_keys = 0", "SET ROLE x", "VACUUM", "DO 'x'", "DROP TABLE t", "DELETE FROM t; COMMIT",
		} {
			_, err := db.Exec([]string{"DELETE FROM t;", text}, nil)
			var flaw *StatementError
			require.ErrorAs(t, err, &flaw, text)
			assert.Equal(t, 1, flaw.Index)
		}
		_, err := db.Exec(nil, nil)
		assert.Error(t, err)
		require.NoError(t, db.Close())
	}
}

// FuzzLexer also takes SQLite as the judge: what passes must hold the parameters that
// the lexer found, and no other.
func FuzzLexer(f *testing.F) {
	for _, c := range accepted {
		f.Add(c.text)
	}
	for _, c := range refused {
		f.Add(c.text)
	}
	judge := onSQLite(f, "WAL").outside
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range both {
			tokens, err := d.lex(text)
			if err != nil {
				continue
			}
			var joined strings.Builder
			for _, token := range tokens {
				require.NotEmpty(t, token.text)
				joined.WriteString(token.text)
			}
			require.Equal(t, text, joined.String())
		}
		s, err := sqliteDialect.parseRead(text, []string{"a", "b"})
		if err != nil {
			return
		}
		if _, err := judge.Exec("EXPLAIN "+s.text, make([]any, len(s.names))...); err != nil {
			require.NotRegexp(t, "^missing (named )?argument", err.Error())
		}
	})
}
