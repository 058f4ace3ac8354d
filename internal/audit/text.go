package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is far more than any record takes. It keeps a file of another kind from filling memory.
const maxLine = 64 << 20

// A decoded file reads as UTF-8 without a byte order mark, however Windows saved it.
type decoded struct {
	*bufio.Reader
	// converted is whether the file has been through something that re-encodes text.
	converted bool
	line      int // the number of the last one read
}

// readLine returns the next line with its end, and [io.EOF] with the last.
func (d *decoded) readLine() (text []byte, err error) {
	d.line++
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = d.ReadSlice('\n'); len(text)+len(part) > maxLine {
			return nil, fmt.Errorf("line %d is over %d MiB, so this is not a file that Countersign wrote", d.line, maxLine>>20)
		}
		text = append(text, part...)
	}
	return text, err
}

func decode(r io.Reader) *decoded {
	in := bufio.NewReader(r)
	start, _ := in.Peek(3) // an error comes again with the first read
	order := unicode.LittleEndian
	switch zero := bytes.IndexByte(start, 0); { // UTF-16 without a mark shows in its first letter
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		_, _ = in.Discard(len(byteOrderMark))
		return &decoded{Reader: in, converted: true}
	case zero == 0, bytes.HasPrefix(start, []byte("\xfe\xff")):
		order = unicode.BigEndian
	case zero != 1 && !bytes.HasPrefix(start, []byte("\xff\xfe")):
		return &decoded{Reader: in}
	}
	return &decoded{Reader: bufio.NewReader(transform.NewReader(in, unicode.UTF16(order, unicode.UseBOM).NewDecoder())), converted: true}
}
