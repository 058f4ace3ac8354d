package slacksim

import "context"

// DeliverEvent hands the bot an event's wrapper exactly as given, once, by whichever
// transport is in use.
func (s *Sim) DeliverEvent(ctx context.Context, wrapper []byte) error {
	_, err := s.attempt(ctx, parcel{kind: eventParcel, payload: wrapper})
	return err
}

// DeliverInteraction is [Sim.DeliverEvent] for an interaction's payload.
func (s *Sim) DeliverInteraction(ctx context.Context, payload []byte) error {
	_, err := s.attempt(ctx, parcel{kind: interactiveParcel, payload: payload})
	return err
}

// DeliverEnvelope is [Sim.DeliverEvent] for a Socket Mode envelope of any type.
func (s *Sim) DeliverEnvelope(ctx context.Context, kind string, payload []byte) error {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.AckTimeout)
	defer cancel()
	_, err := s.sockets.deliver(ctx, s.newID("envelope-"), parcel{kind: kind, payload: payload})
	return err
}

// Unarchive opens a channel again and sends channel_unarchive or group_unarchive.
func (s *Sim) Unarchive(ctx context.Context, channel string) error {
	return s.changeRoom(ctx, channel, func(r *room) channelEvent {
		r.Archived = false
		return channelEvent{Type: kindNames[r.Kind].event + "_unarchive", Channel: r.ID}
	})
}
