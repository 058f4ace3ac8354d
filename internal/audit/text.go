package audit

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A decoded file reads as UTF-8 without a byte order mark, however Windows saved it.
type decoded struct {
	*bufio.Reader
	// converted is whether the file has been through something that re-encodes text.
	converted bool
}

func decode(r io.Reader) *decoded {
	in := bufio.NewReader(r)
	start, _ := in.Peek(3) // an error comes again with the first read
	order := unicode.LittleEndian
	switch zero := bytes.IndexByte(start, 0); { // UTF-16 without a mark shows in its first letter
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		_, _ = in.Discard(len(byteOrderMark))
		return &decoded{in, true}
	case zero == 0, bytes.HasPrefix(start, []byte("\xfe\xff")):
		order = unicode.BigEndian
	case zero != 1 && !bytes.HasPrefix(start, []byte("\xff\xfe")):
		return &decoded{in, false}
	}
	return &decoded{bufio.NewReader(transform.NewReader(in, unicode.UTF16(order, unicode.UseBOM).NewDecoder())), true}
}
