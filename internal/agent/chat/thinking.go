package chat

import (
	"regexp"
	"slices"
	"strings"
)

type tagPair struct{ open, close string }

// thinkingTags enclose a model's thinking where its server leaves that in the text.
var thinkingTags = []tagPair{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"},
	{"<seed:think>", "</seed:think>"}, {"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"},
}

// codeOrTag matches code too, so that a tag inside code is passed over.
var codeOrTag = func() *regexp.Regexp {
	pattern := "(?s:```.*?```)|`[^`\n]+`"
	for _, tag := range thinkingTags {
		pattern += "|" + regexp.QuoteMeta(tag.open) + "|" + regexp.QuoteMeta(tag.close)
	}
	return regexp.MustCompile(pattern)
}()

// A splitText is a model's text with the thinking taken out.
type splitText struct {
	answer string
	// unclosed is set if the text ends inside a block of thinking.
	unclosed bool
	// closedOnly is set if a block had no opening tag. Some chat templates put it in the prompt.
	closedOnly bool
}

// withoutThinking splits all of a model's text so far. If that is partial, what could
// still turn out to be thinking is left out too.
func withoutThinking(text string, partial bool) (s splitText) {
	for first := true; ; first = false {
		before, tag, opens, after := cutTag(text)
		s.answer += before
		if tag == (tagPair{}) {
			break
		}
		_, rest, closed := strings.Cut(after, tag.close)
		line := s.answer[strings.LastIndexByte(s.answer, '\n')+1:]
		startsLine := strings.TrimSpace(line) == ""
		switch {
		case opens && closed:
			text = rest
		case opens && (partial || startsLine):
			s.unclosed = true
			return s
		case opens: // the answer only mentions the tag
			s.answer, text = s.answer+tag.open, after
		case !startsLine && strings.HasSuffix(line, " ") && !strings.HasPrefix(after, "\n"): // the same
			s.answer, text = s.answer+tag.close, after
		case first:
			s.answer, s.closedOnly, text = "", true, after
		default: // a closing tag too many
			text = after
		}
		if strings.TrimSpace(s.answer) == "" {
			s.answer, text = "", strings.TrimLeft(text, " \t\r\n")
		}
	}
	if partial {
		s.answer = trimStartOfTag(s.answer)
	}
	return s
}

// cutTag divides text around its first tag outside code. With none, before is all of it.
func cutTag(text string) (before string, tag tagPair, opens bool, after string) {
	// This runs for every token, and most text has no tag.
	if !slices.ContainsFunc(thinkingTags, func(t tagPair) bool { return strings.Contains(text, t.open) || strings.Contains(text, t.close) }) {
		return text, tagPair{}, false, ""
	}
	for at := 0; ; {
		match := codeOrTag.FindStringIndex(text[at:])
		if match == nil {
			return text, tagPair{}, false, ""
		}
		start, end := at+match[0], at+match[1]
		for _, tag := range thinkingTags {
			if found := text[start:end]; found == tag.open || found == tag.close {
				return text[:start], tag, found == tag.open, text[end:]
			}
		}
		at = end
	}
}

// trimStartOfTag removes an ending such as "<thi".
func trimStartOfTag(text string) string {
	for _, tag := range thinkingTags {
		for size := len(tag.open) - 1; size > 0; size-- {
			if rest, found := strings.CutSuffix(text, tag.open[:size]); found {
				return rest
			}
		}
	}
	return text
}
