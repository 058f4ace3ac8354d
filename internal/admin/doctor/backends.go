package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/backend/sqlaction"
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
			if e.trial(trial.Key, try(ctx, trial.Try)) {
				accepted++
			}
		}
		e.pass(subject, fmt.Sprintf("it can be read, and accepts the SQL of %d of %d facts and actions", accepted, tried))
	}
}

// trial reports what went wrong with a fact's or an action's SQL, and whether it can run at all.
func (e *exam) trial(key string, err error) (accepted bool) {
	binding, isBinding := errors.AsType[*sqlaction.BindingError](err)
	switch {
	case err == nil:
		return true
	case !isBinding:
		e.fail(key, err.Error(), "Correct the SQL, or create what it names and give the database's user the rights to it.")
	case binding.Partial:
		e.report(bot.Finding{Subject: key, Found: err.Error(),
			Fix: "A request with such a value would fail, even after an approval. Narrow the argument with type, format, enum, pattern or a limit."})
		return true
	default:
		e.fail(key, err.Error(), "Make the argument's type and values fit the column, or convert it in the SQL. To compare with a list, write `= ANY(:name)`.")
	}
	return false
}
