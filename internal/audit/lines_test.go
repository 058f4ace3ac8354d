package audit_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-dev/countersign/internal/audit"
)

var unicodeForms = []encoding.Encoding{
	unicode.UTF8, unicode.UTF8BOM,
	unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

func TestAnExportIsStreamedInEveryUnicodeForm(t *testing.T) {
	t.Parallel()
	text := export(t, logOf(t, fields{"note": strings.Repeat("x", 9000)}, fields{"person": "zoë 𠮷"}), audit.Filter{}, audit.JSONLines)
	for _, form := range unicodeForms {
		saved, err := form.NewEncoder().String(text)
		require.NoError(t, err)
		verdict, err := audit.VerifyExport(iotest.OneByteReader(strings.NewReader(saved)), nil)
		require.NoError(t, err, form)
		assert.EqualValues(t, 2, verdict.Records)

		broken := errors.New("the disk failed")
		_, err = audit.VerifyExport(io.MultiReader(strings.NewReader(saved), iotest.ErrReader(broken)), nil)
		require.ErrorIs(t, err, broken, form)

		edited, err := form.NewEncoder().String(strings.Replace(text, "xx", "xy", 1))
		require.NoError(t, err)
		rest := strings.NewReader(strings.Repeat("\n", 1<<20))
		_, err = audit.VerifyExport(io.MultiReader(strings.NewReader(edited), rest), nil)
		require.ErrorContains(t, err, "record 1, at line 1, does not match its hash", form)
		assert.Greater(t, rest.Len(), 1<<19, "the file is not read whole")
	}
}

// A decoder that mended the byte would hash text that is not in the file.
func TestAnInvalidByteDoesNotPassForAReplacementCharacter(t *testing.T) {
	t.Parallel()
	text := export(t, logOf(t, fields{"person": "zo\ufffd"}), audit.Filter{}, audit.JSONLines)
	require.Contains(t, text, "\ufffd")
	for _, mark := range []string{"", "\ufeff"} {
		_, err := audit.VerifyExport(strings.NewReader(mark+strings.Replace(text, "\ufffd", "\xff", 1)), nil)
		assert.ErrorContains(t, err, "does not match its hash")
	}
}
