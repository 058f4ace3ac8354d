package acp

import (
	"bytes"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

// maxSpeech is a little more than a turn will post, so that it says what was cut.
const maxSpeech = 128 << 10

// A speech is what a program has said in one prompt, and the thread has not been told.
type speech struct {
	session sdk.SessionId

	mu    sync.Mutex
	text  []byte
	whole int // how much of text came before a tool call
}

func (s *speech) add(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if room := maxSpeech - len(s.text); room > 0 {
		s.text = append(s.text, text[:min(len(text), room)]...)
	}
}

// pause ends a paragraph. A call reaches us by another path than the words before it,
// so only this mark says where a speech can be split.
func (s *speech) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.text) > s.whole {
		s.text = append(s.text, "\n\n"...)
		s.whole = len(s.text)
	}
}

// takeWhole removes and returns what came before the last pause.
func (s *speech) takeWhole() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	whole := s.text[:s.whole]
	s.text, s.whole = bytes.Clone(s.text[s.whole:]), 0
	return tidy(whole)
}

func (s *speech) sofar() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return tidy(s.text)
}

func tidy(text []byte) string { return strings.TrimSpace(strings.ToValidUTF8(string(text), "")) }
