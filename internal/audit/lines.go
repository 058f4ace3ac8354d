package audit

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/countersign-dev/countersign/internal/textfile"
)

// maxLine is far more than any record takes. It keeps a file of another kind from filling memory.
const maxLine = 64 << 20

// A lineReader reads a file as UTF-8, however Windows saved it.
type lineReader struct {
	*bufio.Reader
	// converted is whether the file differs from an export in its first bytes or its line
	// ends, as it does once another program has saved it.
	converted bool
	line      int // the number of the last one read
}

// readLine returns the next line with its end, and [io.EOF] with the last.
func (r *lineReader) readLine() (text []byte, err error) {
	r.line++
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = r.ReadSlice('\n'); len(text)+len(part) > maxLine {
			return nil, fmt.Errorf("line %d is over %d MiB, so this is not a file that Countersign wrote", r.line, maxLine>>20)
		}
		text = append(text, part...)
	}
	return text, err
}

func newLineReader(r io.Reader) *lineReader {
	raw := bufio.NewReader(r)
	start, _ := raw.Peek(2) // an error comes again with the first read
	return &lineReader{Reader: bufio.NewReader(textfile.NewReader(raw)), converted: string(start) != `{"`}
}
