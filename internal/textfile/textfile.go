// Package textfile turns the bytes of a file that a person saved into UTF-8.
package textfile

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader streams UTF-8 or UTF-16 as UTF-8, without its byte order mark. Bytes that are
// not valid UTF-8 stay as they are, so that the caller can hash them or refuse them.
func NewReader(r io.Reader) io.Reader {
	in := bufio.NewReader(r)
	start, _ := in.Peek(2) // an error comes again with the first read
	// BOMOverride cannot see UTF-16 that has no mark. Its first letter has a zero byte.
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(start, 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.NewReader(in, unicode.BOMOverride(unmarked))
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode returns a whole file with plain line ends. If the file is not Unicode text,
// badLine is the first line that shows it, and text is its reading as Windows-1252. That
// is only a guess, so the caller must refuse it or warn.
func Decode(data []byte) (text string, badLine int) {
	decoded, _ := io.ReadAll(NewReader(bytes.NewReader(data))) // neither memory nor these decoders fail
	text = strings.TrimLeft(lineEnds.Replace(string(decoded)), "\ufeff")
	if utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return text, 0
	}
	invalid := slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
	text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a reading
	return text, max(invalid, 0) + 1
}
