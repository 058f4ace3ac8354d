package render

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/spell"
)

// maxAddress keeps a link, which cannot be divided, inside one part.
const maxAddress = 1000

var (
	// A link is plain ASCII with nothing before its host, so it reads as what it is.
	honestAddress = regexp.MustCompile(`^(?i:http)[sS]?://[A-Za-z0-9.-]+(:[0-9]+)?([/?#][A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=%-]*)?$`)
	// An address in prose stands apart from the word before it, unlike src="http…".
	bareAddress = regexp.MustCompile(`(?:^|[\s(<\[]|[^[:ascii:]])(https?://[^\s<>"，。、）」]+)`)
	endsAddress = regexp.MustCompile(`^[.,:;!?'"*)>\]，。、）」]*\s|^[.,:;!?'"*)>\]]+$|^[，。、）」]`)
)

// address shows target, as a link if it is safe to follow by sight.
func address(target string, s style) run {
	if len(target) > maxAddress || !honestAddress.MatchString(target) {
		return inertAddress(target)
	}
	if _, err := url.Parse(target); err != nil {
		return inertAddress(target)
	}
	return run{Type: "link", URL: target, Text: target, Style: s}
}

func inertAddress(target string) run { return code(spell.Line(target)) }

// standApart puts a space between a link and any text that would read as more of its
// address, as in [](https://evil.example).bank.example.
func standApart(runs []run) []run {
	var spaced []run
	for i, r := range runs {
		if i > 0 {
			before := runs[i-1]
			if before.Type == "link" && !endsAddress.MatchString(r.Text) ||
				r.Type == "link" && strings.LastIndexAny(before.Text, " \n(<[") != len(before.Text)-1 {
				spaced = append(spaced, plain(" "))
			}
		}
		spaced = append(spaced, r)
	}
	return spaced
}

// cutAddress divides prose around its first address, if it has one.
func cutAddress(text string) (before, target, after string) {
	match := bareAddress.FindStringSubmatchIndex(text)
	if match == nil {
		return text, "", ""
	}
	const punctuation = ".,:;!?'*]"
	start := match[2]
	target = strings.TrimRight(text[start:match[3]], punctuation)
	for extra := strings.Count(target, ")") - strings.Count(target, "("); extra > 0 && strings.HasSuffix(target, ")"); extra-- {
		target = strings.TrimRight(target[:len(target)-1], punctuation)
	}
	return text[:start], target, text[start+len(target):]
}
