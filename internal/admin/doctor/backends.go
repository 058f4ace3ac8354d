package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/config"
)

// patience bounds each try of a database.
const patience = 20 * time.Second

func try(ctx context.Context, fn func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return fn(ctx)
}

func (e *exam) databases(ctx context.Context, backends *config.Backends) {
	for _, name := range slices.Sorted(maps.Keys(backends.Databases)) {
		db, subject := backends.Databases[name], "database "+name
		if err := try(ctx, db.Ping); err != nil {
			e.fail(subject, err.Error(), "Its actions were not tried; run this again once it can be read.")
			continue
		}
		tried, accepted := 0, 0
		for _, trial := range backends.Trials {
			if trial.Database != db {
				continue
			}
			tried++
			if err := try(ctx, trial.Try); err != nil {
				e.fail(trial.Key, err.Error(), "Correct the SQL, or create what it names and give the database's user the rights to it.")
			} else {
				accepted++
			}
		}
		e.pass(subject, fmt.Sprintf("it can be read, and accepts the SQL of %d of %d facts and actions", accepted, tried))
	}
}
