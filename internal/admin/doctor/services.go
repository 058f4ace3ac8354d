package doctor

import (
	"context"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/internal/config"
)

func (e *exam) services(ctx context.Context, cfg *config.Config, backends *config.Backends) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Services)) {
		if !cfg.Services[name].HasAddress() {
			continue // the configuration's check has said so
		}
		service, subject := backends.Services[name], "service "+name
		if err := try(ctx, service.Probe); err != nil {
			e.fail(subject, err.Error(), "Check its base_url and its credentials. For a private certificate authority, set SSL_CERT_FILE.")
		} else {
			e.pass(subject, service.Origin+" answers; only a real call can test whether it accepts the credentials")
		}
	}
}
