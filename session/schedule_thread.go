package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A threadOpener is a door that schedules can use. See [Service.SyncSchedules].
type threadOpener interface {
	OpenThread(ctx context.Context, job *store.Job, channel, id, text string) (Message, error)
}

// runFiring goes by the trigger as it is now, which may be long after f was due.
func (s *Service) runFiring(ctx context.Context, job *store.Job, f firing) error {
	settings := s.cfg.Settings()
	t, times, found := settings.schedule(f.Trigger)
	var st scheduleState
	if err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { st, _ = scheduleStates.Get(tx, f.Trigger); return nil }); err != nil {
		return err
	}
	door, opens := s.cfg.Door.(threadOpener)
	switch gone := !found || !opens; {
	case f.Skipped != "" && (gone || st.Told != f.Skipped):
		return nil // the notice is no longer true
	case f.Skipped == "" && (gone || st.Firing != f.ID):
		return s.endFiring(ctx, job, f, nil, func(tx *store.Tx, st *scheduleState) error {
			f.passOver(tx, st, "The schedule was removed, or a backup was restored, before its thread was opened.")
			return nil
		})
	}

	root, err := door.OpenThread(ctx, job, t.Channel, f.ID, f.notice(times, s.cfg.Store.Now()))
	if fault, final := errors.AsType[Fault](err); final {
		s.cfg.Logger.Error("a schedule cannot post in its channel", "trigger", t.Name, "channel", t.Channel, "error", err)
		if f.Skipped != "" {
			return nil
		}
		return s.endFiring(ctx, job, f, nil, func(tx *store.Tx, st *scheduleState) error {
			if f.passOver(tx, st, fault.Error()) {
				s.tellAdmins(tx, settings, fmt.Sprintf("The schedule %s was due at %s, and did not run. %s While that lasts, you get no further notice.", t.Name, times.Format(f.Due), fault))
			}
			return nil
		})
	} else if err != nil || f.Skipped != "" {
		return err
	}

	a := arrival{Message: root, settings: settings, trigger: t}
	if err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { s.findThread(tx, &a); return nil }); err != nil {
		return err
	}
	return s.endFiring(ctx, job, f, a.locks, func(tx *store.Tx, st *scheduleState) error {
		attempt := a // the transaction may run again
		if err := attempt.rereadThread(tx); err != nil {
			return err
		}
		if attempt.thread.owned() {
			s.cfg.Door.Notify(tx, attempt.thread.place(), "A person opened a session here first, so the schedule runs in a new thread.")
			again := f
			again.ID = s.cfg.Store.NewID()
			st.Firing = again.ID
			firings.At(tx, tx.Now(), again)
			return nil
		}
		late := f.lateness(times, tx.Now())
		s.startScheduled(tx, &attempt, auditEntry{Event: event.Triggered, Trigger: t.Name, Due: f.Due, Reason: late})
		if st.Told = ""; late != "" && job.Rerun() { // an earlier attempt may have posted the notice on time
			s.cfg.Door.Notify(tx, attempt.thread.place(), late)
		}
		return nil
	})
}

// endFiring commits fn together with the end of f's job, so that it happens once.
func (s *Service) endFiring(ctx context.Context, job *store.Job, f firing, locks []store.Lock, fn func(*store.Tx, *scheduleState) error) error {
	return s.inSchedule(ctx, f.Trigger, locks, func(tx *store.Tx, st *scheduleState) error {
		if st.Firing == f.ID {
			s.advance(tx, st) // f stands for a time whose timer is still to run, too
			st.Firing = ""
		}
		job.Finish(tx)
		return fn(tx, st)
	})
}

// rereadThread brings a's thread up to date under its locks.
func (a *arrival) rereadThread(tx *store.Tx) error {
	if !a.fresh {
		a.thread, _ = threads.Get(tx, a.thread.ID)
	} else if _, taken := aliases.Get(tx, a.Address); taken {
		return errThreadAppeared
	}
	return nil
}

// startScheduled gives the agent the prompt, in the thread of the notice that a holds.
func (s *Service) startScheduled(tx *store.Tx, a *arrival, triggered auditEntry) {
	t, requester := &a.thread, identity.Person{Name: a.trigger.Service}
	a.FromBot, a.Text, a.caller = true, a.trigger.Prompt, identity.Caller{Person: requester, Service: true}
	s.direct(tx, a)
	t.Trigger, t.Owner, t.Requesters = a.trigger.Name, requester, []identity.Person{requester} // with no account, not even an empty one
	a.audit(tx, triggered)
	aliases.Put(tx, alias{a.Address, t.ID})
	threads.Put(tx, *t)
}

func (s *Service) tellAdmins(tx *store.Tx, settings *Settings, text string) {
	for _, admin := range settings.Directory.Holders(tx, settings.Admins) {
		if len(admin.Accounts) > 0 {
			s.cfg.Door.Whisper(tx, Message{Sender: admin.Accounts[0]}, text) // with no address, it is a direct message
		}
	}
}
