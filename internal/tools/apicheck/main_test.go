package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const shop = `package shop

import "io"

const Limit = 3

var ErrEmpty error

type base struct{ ID int }

func (base) Key() string { return "" }

type Cart[T any] struct {
	base
	Items  []T
	secret int
}

func (*Cart[T]) Print(w io.Writer) {}
func (*Cart[T]) clear()            {}

type Till interface{ Open() bool }

func New() *Cart[int] { return nil }

func Pick(all func(func(int) bool)) (int, bool) {
	for n := range all {
		return n, true
	}
	return 0, false
}
`

// sample writes a module with one public package, and returns the list's path in it.
func sample(t *testing.T, source string) (dir, listPath string) {
	dir = t.TempDir()
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod":            "module example.com/m\ngo 1.26\nrequire example.com/lib v0.0.0\nreplace example.com/lib => ./lib\n",
		"lib/go.mod":        "module example.com/lib\n",
		"lib/lib.go":        "package lib\ntype T struct{}\n",
		"internal/in/in.go": "package in\ntype T struct{}\n",
		"cmd/tool/main.go":  "package main\nfunc Exported() {}\nfunc main() {}\n",
		"shop/shop.go":      source,
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	require.NoError(t, os.CopyFS(dir, files))
	return dir, filepath.Join(dir, "api.txt")
}

func TestAChangedSurfaceFails(t *testing.T) {
	t.Parallel()
	dir, listPath := sample(t, shop)
	require.NoError(t, run(dir, listPath, true))
	listed, err := os.ReadFile(listPath)
	require.NoError(t, err)
	assert.Equal(t, `shop: type Cart[T any] struct
shop: field Cart.ID int
shop: field Cart.Items []T
shop: method (Cart) Key() string
shop: method (*Cart) Print(w io.Writer)
shop: var ErrEmpty error
shop: const Limit untyped int = 3
shop: func New() *Cart[int]
shop: func Pick(all func(func(int) bool)) (int, bool)
shop: type Till interface
shop: method (Till) Open() bool
`, string(listed))
	require.NoError(t, run(dir, listPath, false))

	changed, _ := sample(t, strings.NewReplacer("Limit = 3", "Limit = 4", "secret", "Secret", "ErrEmpty", "errEmpty").Replace(shop))
	assert.ErrorContains(t, run(changed, listPath, false), `
- shop: var ErrEmpty error
- shop: const Limit untyped int = 3
+ shop: field Cart.Secret int
+ shop: const Limit untyped int = 4`)
}

func TestForeignTypesFailEvenIfListed(t *testing.T) {
	t.Parallel()
	dir, listPath := sample(t, `package shop

import (
	"iter"

	"example.com/lib"
	"example.com/m/internal/in"
)

type Alias = lib.T
type Cart struct {
	lib.T
	Hook    func(map[string][]*in.T)
	private lib.T
}

func (Cart) All() iter.Seq[lib.T] { return nil }
`)
	const want = `exported names show third-party or internal types:
shop: type Alias = lib.T (from example.com/lib)
shop: field Cart.T lib.T (embedded) (from example.com/lib)
shop: field Cart.Hook func(map[string][]*in.T) (from example.com/m/internal/in)
shop: method (Cart) All() iter.Seq[lib.T] (from example.com/lib)`
	assert.EqualError(t, run(dir, listPath, true), want)
	assert.EqualError(t, run(dir, listPath, false), want)
}
