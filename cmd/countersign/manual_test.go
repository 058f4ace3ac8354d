package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/countersign-dev/countersign/internal/audit/event"
)

const repository = "../.."

// A page is what can be checked of one Markdown file.
type page struct {
	path    string
	anchors []string
	links   []string
	spans   []string            // code within a line
	blocks  map[string][]string // fenced code, by language
}

// eachPage runs check on the README and on every page of the manual.
func eachPage(t *testing.T, check func(*testing.T, page)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(repository, "docs", "*", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range append(paths, filepath.Join(repository, "README.md")) {
		t.Run(strings.TrimPrefix(path, repository+"/"), func(t *testing.T) { check(t, readPage(t, path)) })
	}
}

func contentOf(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func readPage(t *testing.T, path string) page {
	t.Helper()
	p, source, headings := page{path: path, blocks: map[string][]string{}}, contentOf(t, path), map[string]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Heading: // named as GitHub does it
			anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(textOf(n, source)), ""), " ", "-")
			if headings[anchor]++; headings[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, headings[anchor]-1)
			}
			p.anchors = append(p.anchors, anchor)
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.CodeSpan:
			p.spans = append(p.spans, textOf(n, source))
		case *ast.FencedCodeBlock:
			language := string(n.Language(source))
			p.blocks[language] = append(p.blocks[language], string(n.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func textOf(n ast.Node, source []byte) (all string) {
	if leaf, ok := n.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		all += textOf(child, source)
	}
	return all
}

func TestManualsLinksResolve(t *testing.T) {
	readme := readPage(t, filepath.Join(repository, "README.md"))
	eachPage(t, func(t *testing.T, p page) {
		if p.path != readme.path {
			assert.Contains(t, readme.links, strings.TrimPrefix(p.path, repository+"/"), "the README does not lead here")
		}
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err) && anchor != "" {
				assert.Contains(t, readPage(t, target).anchors, anchor, link)
			}
		}
	})
}

// A block in a language that no test reads, such as a misspelt one, would go unchecked.
func TestManualsBlocksAreInKnownLanguages(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for language := range p.blocks {
			assert.Contains(t, []string{"", "sh", "yaml", "csv", "json", "sql", "go"}, language)
		}
	})
}

func TestManualListsTheAuditEvents(t *testing.T) {
	_, table, _ := strings.Cut(string(contentOf(t, repository, "docs", "reference", "audit-records.md")), "## Records")
	var listed []event.Name
	for _, row := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(row[1], "`, `") {
			listed = append(listed, event.Name(name))
		}
	}
	assert.ElementsMatch(t, event.All, listed)
}
