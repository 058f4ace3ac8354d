package render

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// asModelsWrite reads * and ~~ as a model means them. CommonMark wants a space outside
// a mark that has punctuation inside, so it would leave the marks in **注意：**这是.
type asModelsWrite struct{ parser.InlineParser }

func (p asModelsWrite) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	line, segment := reader.PeekLine()
	node := p.InlineParser.Parse(parent, reader, pc)
	mark, ok := node.(*parser.Delimiter)
	if !ok || mark.Char == '_' { // which is part of many a name
		return node
	}
	after := ' '
	if rest := line[mark.OriginalLength:]; len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	double := mark.OriginalLength > 1
	switch {
	case double && isOpen(mark) && endsLabel(reader.Source()[:segment.Start]): // **Note:**text, **Note: **text
		mark.CanClose = true
	case isDigit(before) && isDigit(after) && !isOpen(mark): // 2*3*4 is not 234
		mark.CanOpen, mark.CanClose = false, false
	case isEastAsian(before) || isEastAsian(after) || double && max(before, after) > unicode.MaxASCII:
		mark.CanOpen, mark.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	}
	return node
}

// isOpen reports whether an earlier mark like this one still waits for its end.
func isOpen(mark *parser.Delimiter) bool {
	var earlier []*parser.Delimiter
	for d := mark.PreviousDelimiter; d != nil; d = d.PreviousDelimiter {
		if d.Char == mark.Char && d.OriginalLength == mark.OriginalLength && (d.CanOpen || d.CanClose) {
			earlier = append(earlier, d)
		}
	}
	return len(earlier)%2 == 1 && earlier[0].CanOpen
}

func endsLabel(source []byte) bool {
	last, _ := utf8.DecodeLastRune(source)
	source = bytes.TrimSuffix(source, []byte(" "))
	return bytes.ContainsRune([]byte(`.!?%"`), last) || bytes.HasSuffix(source, []byte(":")) || bytes.HasSuffix(source, []byte("："))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// isEastAsian covers the scripts that put no space after a word, and their punctuation.
func isEastAsian(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar) ||
		'\u3000' <= r && r <= '\u30FF' || '\uFF00' <= r && r <= '\uFFEF'
}

var breakTag = regexp.MustCompile(`^(?i)<br ?/?>`)

// lineBreaks reads <br>, which models write where a table's cell allows no new line.
type lineBreaks struct{}

func (lineBreaks) Trigger() []byte { return []byte{'<'} }

func (lineBreaks) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	tag := breakTag.Find(line)
	if tag == nil {
		return nil
	}
	reader.Advance(len(tag))
	return ast.NewString([]byte("\n"))
}
