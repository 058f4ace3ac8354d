package slacksim

import "slices"

// RecordUser replaces a configured account without an event: a change that the bot missed.
func (s *Sim) RecordUser(u User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[u.ID] = u
	s.touch()
}

// RecordGroupMembers is [Sim.SetGroupMembers] without the event.
func (s *Sim) RecordGroupMembers(group string, members ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.groups[group]
	g.Members = slices.Clone(members)
	s.groups[group] = g
	s.touch()
}
