package config

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const noBreakSpaces = "\u00a0\u2007\u202f"

// proseKeys hold text that people and agents only read.
var proseKeys = []string{"description", "title", "deny"}

// warnOfLookalikes warns of text that looks like other text and is not equal to it. The
// text is left as it is: it may be meant, and it is part of the policy version.
func (n *node) warnOfLookalikes(text string) {
	switch {
	case n.failed:
	case strings.ContainsAny(text, noBreakSpaces):
		n.warn("this has a no-break space, which is not equal to a plain space; unless that is meant, type the space again")
	case !norm.NFC.IsNormalString(text):
		n.warn("this has a letter in an unusual Unicode form, such as with its accent as a separate character, which is not equal to the usual form; unless that is meant, save the file as NFC")
	}
}

// warnOfLookalikesBelow covers every value that is compared or run.
func (n *node) warnOfLookalikesBelow() {
	if n.kind == scalar && !slices.Contains(proseKeys, n.key) {
		n.warnOfLookalikes(n.written)
	}
	for _, child := range n.children {
		child.warnOfLookalikesBelow()
	}
}
