package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/crontab"
	"github.com/countersign-dev/countersign/store"
)

const (
	// A clock that is set back by more than this was wrong before. A schedule then does not
	// wait for it to catch up, which could take years.
	longestSetBack = 24 * time.Hour
	// timesKept is how many of its times a schedule knows again after that.
	timesKept = 100
)

var (
	scheduleStates = store.Table[scheduleState]("session.schedules")
	scheduleTimers = store.Queue[scheduleTimer]("session.schedule")
)

// A scheduleState says how far a trigger's schedule has come.
type scheduleState struct {
	Trigger string `json:"trigger"`
	Cron    string `json:"cron"`
	Zone    string `json:"zone"`
	// Done holds times that must not fire again, in the order in which they were dealt with.
	Done []time.Time `json:"done"`
	// Timer is when its newest timer is due.
	Timer time.Time `json:"timer,omitzero"`
	// Firing is the one whose thread is being opened. It stands for all times that come meanwhile.
	Firing string `json:"firing,omitempty"`
	// Told is the reason for not firing that people were last given, if it has not fired since.
	Told string `json:"told,omitempty"`
}

func (st scheduleState) Key() string      { return st.Trigger }
func (st scheduleState) Lock() store.Lock { return triggerHistory{Trigger: st.Trigger}.Lock() }

// pass deals with the schedule's times up to latest. If they call for a firing, it returns the
// time that was dealt with before them.
func (st *scheduleState) pass(t Trigger, latest, now time.Time) (previous time.Time, fires bool) {
	// A schedule that is new, or has new times, owes nothing for the past.
	if st.Cron == t.Cron && st.Zone == t.Zone {
		previous = st.Done[len(st.Done)-1]
		if !latest.After(previous) && previous.Sub(now) <= longestSetBack {
			return previous, false
		}
		fires = latest.After(previous) && !slices.ContainsFunc(st.Done, latest.Equal)
	}
	st.Cron, st.Zone, st.Done = t.Cron, t.Zone, append(slices.DeleteFunc(st.Done, latest.Equal), latest)
	st.Done = st.Done[max(0, len(st.Done)-timesKept):]
	return previous, fires
}

// A scheduleTimer only has its schedule looked at, so one too many does no harm.
type scheduleTimer struct {
	Trigger string    `json:"trigger"`
	At      time.Time `json:"at"`
}

// schedule returns the trigger of this name, if it has a schedule that can be read.
func (s *Settings) schedule(name string) (Trigger, crontab.Times, bool) {
	t, _ := s.trigger(name)
	times, err := crontab.Parse(t.Cron, t.Zone)
	return t, times, err == nil
}

// SyncSchedules starts the schedules that are new, and forgets those that are gone. Call it at
// start, when the triggers change and when the clock jumps. It is safe to repeat.
//
// Schedules need a [Door] that also has this method, as the bot's has. It posts text once for
// id, however often the job runs, and returns a [Fault] if trying again would not help:
//
//	OpenThread(ctx context.Context, job *store.Job, channel, id, text string) (Message, error)
func (s *Service) SyncSchedules(ctx context.Context) error {
	err := scheduleStates.Purge(ctx, s.cfg.Store, func(st scheduleState) bool {
		_, _, found := s.cfg.Settings().schedule(st.Trigger)
		return !found
	})
	if err != nil {
		return err
	}
	for _, t := range s.cfg.Settings().Triggers {
		if t.Cron == "" {
			continue
		}
		if _, err := crontab.Parse(t.Cron, t.Zone); err != nil {
			return fmt.Errorf("the schedule of %s: %w", t.Name, err)
		}
		if _, opens := s.cfg.Door.(threadOpener); !opens {
			return fmt.Errorf("the schedule of %s needs a door with the method OpenThread", t.Name)
		}
		if err := s.inSchedule(ctx, t.Name, nil, func(tx *store.Tx, st *scheduleState) error { s.advance(tx, st); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) checkSchedule(ctx context.Context, job *store.Job, timer scheduleTimer) error {
	return s.inSchedule(ctx, timer.Trigger, nil, func(tx *store.Tx, st *scheduleState) error {
		if st.Timer.Equal(timer.At) {
			st.Timer = time.Time{} // if the clock has just gone back, it is needed again
		}
		s.advance(tx, st)
		job.Finish(tx)
		return nil
	})
}

// advance fires the schedule if one of its times has come, and sees that the next has a timer.
func (s *Service) advance(tx *store.Tx, st *scheduleState) {
	settings := s.cfg.Settings()
	t, times, found := settings.schedule(st.Trigger)
	if !found {
		return
	}
	latest := times.Latest(tx.Now())
	if previous, fires := st.pass(t, latest, tx.Now()); fires && st.Firing == "" {
		s.beginFiring(tx, settings, st, firing{ID: s.cfg.Store.NewID(), Trigger: t.Name, Service: t.Service, Due: times.Next(previous)}, latest)
	}
	if next := times.Next(tx.Now()); !next.IsZero() && !next.Equal(st.Timer) {
		st.Timer = next
		scheduleTimers.At(tx, next, scheduleTimer{t.Name, next})
	}
}

// inSchedule runs fn with the schedule's lock and any others, and saves what it does to the state.
func (s *Service) inSchedule(ctx context.Context, trigger string, others []store.Lock, fn func(*store.Tx, *scheduleState) error) error {
	return s.cfg.Store.Update(ctx, append([]store.Lock{scheduleState{Trigger: trigger}.Lock()}, others...), func(tx *store.Tx) error {
		st, _ := scheduleStates.Get(tx, trigger)
		st.Trigger = trigger
		err := fn(tx, &st)
		if st.Cron != "" { // one that is gone stays gone
			scheduleStates.Put(tx, st)
		}
		return err
	})
}
