package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryShapeOfResultKeepsAllItsValues(t *testing.T) {
	for result, want := range map[string][][]string{
		`{"rows":[{"z":1,"a":"x"},{"z":2.50,"a":null}]}`: {{"z", "a"}, {"1", "x"}, {"2.50", "null"}},
		`{"rows":[{"a":1}],"total":7}`:                   {{"rows", "total"}, {`[{"a":1}]`, "7"}},
		`{"rows":[{"a":1}],"note":"mine"}`:               {{"rows", "note"}, {`[{"a":1}]`, "mine"}},
		`[{"a":1},{"b":{"c": 123456789012345678901}}]`:   {{"a", "b"}, {"1", ""}, {"", `{"c":123456789012345678901}`}},
		`[{"a":1},"b"]`: {{"value"}, {`{"a":1}`}, {"b"}},
		`{"a":1,"a":2}`: {{"value"}, {`{"a":1,"a":2}`}},
		` "k\n" `:       {{"value"}, {"k\n"}},
		`{}`:            {{"value"}, {"{}"}},
		`{"rows":[]}`:   {{"value"}},
		`null`:          {{"value"}},
	} {
		table := Of([]byte(result))
		assert.Equal(t, want, append([][]string{table.Columns}, table.FirstRows()...), result)
	}
}

func TestObjectsWithNothingInCommonShareOneColumn(t *testing.T) {
	var items []string
	for i := range 100 {
		items = append(items, fmt.Sprintf(`{"k%d":1}`, i))
	}
	assert.Equal(t, []string{"value"}, Of([]byte("["+strings.Join(items, ",")+"]")).Columns)
}

func TestAFileHasNoFormulaAndKeepsAKeyExactly(t *testing.T) {
	content, extension := Of([]byte(`[{"=a":"=1+1","n":-2.5},{"=a":"x;@y\n","n":12345678901234567},{"=a":null,"n":"007"}]`)).File()
	assert.Equal(t, "csv", extension)
	assert.Equal(t, []string{
		"\ufeff" + `"'=a","n"`, `"'=1+1","-2.5"`, `"x\u003b@y\n","'12345678901234567"`, `"","'007"`, "",
	}, strings.Split(content, "\r\n"))

	content, extension = Of([]byte(`{"key":"-----A\n\tb\n"}`)).File()
	assert.Equal(t, [2]string{"-----A\n\tb\n", "txt"}, [2]string{content, extension})
}
