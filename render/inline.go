package render

import (
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/countersign-dev/countersign/internal/spell"
)

// inlines rebuilds the text of one block.
func inlines(source []byte, block ast.Node) []run {
	w := inliner{source: source}
	w.children(block, voice{})
	w.flush()
	return standApart(w.runs)
}

// A voice is how a stretch of text is to be shown.
type voice struct {
	style
	// inert is for the label of a link or an image, where no address becomes a link.
	inert bool
}

// An inliner gathers neighbouring text before it spells any out, because the parser
// may have divided an address or an emoji.
type inliner struct {
	source  []byte
	runs    []run
	pending strings.Builder
	voice   voice
}

func (w *inliner) children(parent ast.Node, v voice) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		w.node(n, v)
	}
}

func (w *inliner) node(n ast.Node, v voice) {
	switch n := n.(type) {
	case *ast.Text:
		if text := string(n.Segment.Value(w.source)); v.Code {
			w.write(strings.ReplaceAll(text, "\n", " "), v)
		} else {
			w.write(unescape(text), v)
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			w.write("\n", v)
		}
	case *ast.String:
		w.write(string(n.Value), v)
	case *ast.Link:
		w.link(n, v)
	case *ast.Image:
		v.inert = true
		w.write("[image: ", v)
		w.children(n, v)
		w.write("] ", v)
		w.add(inertAddress(unescape(string(n.Destination))))
		w.title(n.Title, v)
	case *ast.CodeSpan:
		v.Code = true
		w.children(n, v)
	case *ast.Emphasis:
		v.Italic, v.Bold = v.Italic || n.Level == 1, v.Bold || n.Level > 1
		w.children(n, v)
	case *gfm.Strikethrough:
		v.Strike = true
		w.children(n, v)
	default:
		w.children(n, v)
	}
}

// link writes "label (address)", of which only the address can be followed.
func (w *inliner) link(n *ast.Link, v voice) {
	target := unescape(string(n.Destination))
	shown := address(target, v.style)
	if v.inert {
		shown = inertAddress(target)
	}
	v.inert = true
	w.flush()
	before := len(w.runs)
	w.children(n, v)
	if len(w.runs) == before && (w.pending.Len() == 0 || w.pending.String() == target) {
		w.pending.Reset()
		w.add(shown)
	} else {
		w.write(" (", v)
		w.add(shown)
		w.write(")", v)
	}
	w.title(n.Title, v)
}

func (w *inliner) title(title []byte, v voice) {
	if len(title) > 0 {
		w.write(` "`+unescape(string(title))+`"`, v)
	}
}

func (w *inliner) write(text string, v voice) {
	if v != w.voice {
		w.flush()
		w.voice = v
	}
	w.pending.WriteString(text)
}

func (w *inliner) add(r run) {
	w.flush()
	w.runs = append(w.runs, r)
}

func (w *inliner) flush() {
	text := w.pending.String()
	w.pending.Reset()
	for text != "" {
		before, target, after := text, "", ""
		if !w.voice.Code {
			before, target, after = cutAddress(text)
		}
		if before != "" {
			w.runs = append(w.runs, styled(spell.Prose(before), w.voice.style))
		}
		if target != "" && w.voice.inert {
			w.runs = append(w.runs, inertAddress(target))
		} else if target != "" {
			w.runs = append(w.runs, address(target, w.voice.style))
		}
		text = after
	}
}

var escape = regexp.MustCompile(`\\[[:punct:]]|&#?[[:alnum:]]{1,32};`)

// unescape resolves backslashes and entities, in one pass so that neither can make
// the other.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		// HTML also reads "&copyright;" as "©right;", which Markdown does not.
		if decoded := html.UnescapeString(match); decoded == ";" || !strings.HasSuffix(decoded, ";") {
			return decoded
		}
		return match
	})
}
