package doctor

import (
	"context"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/console"
)

func (e *exam) provider(ctx context.Context, c config.Console) {
	const subject = "identity provider"
	if c.URL == "" {
		return
	}
	e.secrets = append(e.secrets, c.OIDC.ClientSecret)
	doubts, err := console.Probe(ctx, c)
	if err != nil {
		e.fail(subject, err.Error(), "Check console.oidc. The issuer must be spelled exactly as the provider spells it. For a private certificate authority, set SSL_CERT_FILE.")
		return
	}
	e.pass(subject, c.OIDC.Issuer+" answers; it must have "+console.Callback(c)+" as a redirect address, which only a real sign-in can test")
	for _, doubt := range doubts {
		e.report(bot.Finding{Subject: subject, Found: doubt, Fix: "Sign in to find out. If the claim is missing, add it in the provider's settings for this application."})
	}
}
