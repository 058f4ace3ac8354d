package slacksim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Export returns every message that is not ephemeral, oldest first.
func (s *Sim) Export() (all []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.roomOrder {
		for _, rec := range r.messages {
			all = append(all, rec.snapshot())
		}
	}
	slices.SortFunc(all, func(a, b Message) int { return cmp.Or(cmp.Compare(a.TS, b.TS), cmp.Compare(a.Channel, b.Channel)) })
	return all
}

// Import fills an unused workspace with what [Sim.Export] returned, which may have been
// through JSON. Each message keeps its ts, and no event is sent.
func (s *Sim) Import(messages []Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range messages {
		if err := s.importMessage(m); err != nil {
			return fmt.Errorf("slacksim: import message %s: %w", m.TS, err)
		}
	}
	return nil
}

func (s *Sim) importMessage(m Message) error {
	if user, direct := strings.CutPrefix(m.Channel, "D"); direct {
		s.dm("U" + user)
	}
	r, err := s.room(m.Channel)
	if err != nil {
		return err
	}
	micros, err := strconv.ParseInt(strings.Replace(m.TS, ".", "", 1), 10, 64)
	if err != nil {
		return err
	}
	for _, raw := range []*[]byte{(*[]byte)(&m.Blocks), (*[]byte)(&m.Attachments)} {
		if string(*raw) == "null" {
			*raw = nil
		}
	}
	if m.blocks, err = parseBlocks(m.Blocks); err != nil {
		return err
	}
	if m.User == s.cfg.BotUserID {
		m.via = ViaBot
	}
	_, err = s.storeAt(r, m, time.UnixMicro(micros))
	return err
}
