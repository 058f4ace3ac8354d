package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 32 << 20

var errNotUnicode = errors.New("this is not UTF-8 or UTF-16 text; save the file as UTF-8")

func (l *loader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.dir, path)
}

// readFile notes the file as one to watch. Its errors leave out the path.
func (l *loader) readFile(path string) (data []byte, written time.Time, err error) {
	data, written, err = readBounded(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err == nil && !slices.Contains(l.cfg.Files, path) {
		l.cfg.Files = append(l.cfg.Files, path)
	}
	return data, written, err
}

func readBounded(path string) ([]byte, time.Time, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFile+1))
	if len(data) > maxFile {
		err = fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	}
	return data, info.ModTime(), err
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// decodeText gives UTF-8 with plain line ends and no byte order mark. Text in
// another encoding comes back with errNotUnicode, its bytes still in place.
func decodeText(data []byte) (string, error) {
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(data, 0) { // UTF-16 without a mark shows in its first letter
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	text := strings.TrimLeft(lineEnds.Replace(string(decoded)), "\ufeff")
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return text, errNotUnicode
	}
	return text, nil
}

// firstLine returns the number of the first line that matches, or 1.
func firstLine(text string, match func(string) bool) int {
	return max(slices.IndexFunc(strings.Split(text, "\n"), match), 0) + 1
}

func notUTF8(line string) bool { return !utf8.ValidString(line) }
