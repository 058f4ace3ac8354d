package render

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Beyond these, Markdown stays the literal text that it is. They keep the parser's
// work in proportion to the input.
const (
	maxNesting = 12  // quotations, lists and their items
	maxMarkup  = 500 // brackets, backticks and emphasis marks in one paragraph
)

// parse knows only the syntax that is allowed. Link reference definitions and all HTML
// but <br> have no parser here, so they stay text and none of it is lost.
func parse(source []byte) ast.Node {
	var spent allowance
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(shallow{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(shallow{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(rationed{parser.NewCodeSpanParser(), &spent}, 100),
			util.Prioritized(rationed{parser.NewLinkParser(), &spent}, 200),
			util.Prioritized(rationed{asModelsWrite{parser.NewEmphasisParser()}, &spent}, 500),
			util.Prioritized(rationed{asModelsWrite{doubleTilde{extension.NewStrikethroughParser()}}, &spent}, 600),
			util.Prioritized(lineBreaks{}, 700),
		),
		parser.WithParagraphTransformers(
			util.Prioritized(wholeTables{extension.NewTableParagraphTransformer()}, 200),
		),
	).Parse(text.NewReader(source))
}

// shallow opens no block below maxNesting.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// An allowance counts the markup in the block that is being parsed.
type allowance struct {
	block ast.Node
	used  int
}

// rationed stops recognising markup once a block has had maxMarkup.
type rationed struct {
	parser.InlineParser
	spent *allowance
}

func (r rationed) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if r.spent.block != parent {
		*r.spent = allowance{block: parent}
	}
	if r.spent.used++; r.spent.used > maxMarkup {
		return nil
	}
	return r.InlineParser.Parse(parent, reader, pc)
}

// CloseBlock lets the link parser turn its unmatched brackets back into text.
func (r rationed) CloseBlock(parent ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := r.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, reader, pc)
	}
}

// doubleTilde strikes out only ~~this~~, because "5~10 or 20~30" is not markup.
type doubleTilde struct{ parser.InlineParser }

func (d doubleTilde) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if line, _ := reader.PeekLine(); len(line) < 2 || line[1] != '~' {
		return nil
	}
	return d.InlineParser.Parse(parent, reader, pc)
}
