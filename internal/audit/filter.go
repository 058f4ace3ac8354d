package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Filter selects the records that meet all of its parts. A list is met by any of
// its items. The zero Filter selects all.
type Filter struct {
	// Since is included, and Until is not.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// People are names, addresses or accounts; see [Filter.FollowPeople]. Events may name [Kinds].
	// A plan among Requests selects its steps too.
	People   []string `json:"people,omitempty"`
	Actions  []string `json:"actions,omitempty"`
	Events   []string `json:"events,omitempty"`
	Requests []string `json:"requests,omitempty"`
}

// Check refuses what no record could meet: an empty answer would pass for a finding.
func (f Filter) Check() error {
	for _, name := range f.Events {
		if _, isKind := kindNamed(name); isKind {
			continue
		}
		if err := event.Name(name).Check(); err != nil {
			return fmt.Errorf("%w; choose from %s", err, eventNames())
		}
	}
	for _, id := range f.Requests {
		if _, err := ulid.ParseStrict(id); err != nil {
			return errors.New("give a request's whole ID, which has 26 characters")
		}
	}
	return nil
}

func eventNames() string {
	var names []string
	for _, name := range event.All {
		names = append(names, string(name))
	}
	for _, kind := range Kinds {
		names = append(names, kind.Name)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// FollowPeople returns f with each person under all of their names, addresses and accounts,
// since a record may hold only one of them.
func (f Filter) FollowPeople(ctx context.Context, s *store.Store, dir *identity.Directory) (Filter, error) {
	given := f.People
	err := s.View(ctx, func(tx *store.Tx) error {
		f.People = slices.Clone(given)
		for _, label := range given {
			f.People = append(f.People, dir.Labels(tx, label)...)
		}
		return nil
	})
	slices.Sort(f.People)
	f.People = slices.Compact(f.People)
	return f, err
}

// Match reports whether f selects r.
func (f Filter) Match(r Record) bool {
	meets := func(list []string, test func(string) bool) bool {
		return len(list) == 0 || slices.ContainsFunc(list, test)
	}
	return (f.Since.IsZero() || !r.Time.Before(f.Since)) && (f.Until.IsZero() || r.Time.Before(f.Until)) &&
		(len(f.Actions) == 0 || slices.Contains(f.Actions, r.Text("action"))) && meets(f.Requests, r.concerns) && meets(f.Events, r.is) &&
		(len(f.People) == 0 || r.Involves(f.People))
}

// Period reads the ends of a period as people write them. Either may be empty. A date
// is a whole day in UTC, so the period includes the day that until names.
func Period(since, until string) (from, to time.Time, err error) {
	if from, err = moment(since, 0); err != nil {
		return from, to, err
	}
	if to, err = moment(until, 1); err == nil && !to.IsZero() && !from.Before(to) {
		err = errors.New("the period ends before it begins")
	}
	return from, to, err
}

func moment(text string, days int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, fmt.Errorf("%.60q is neither a date, as in 2026-03-31, nor a time with its zone, as in 2026-03-31T17:00:00Z", text)
	}
	return t, nil
}
