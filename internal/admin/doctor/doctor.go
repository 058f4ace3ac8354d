// Package doctor tests the tokens, people, channels, back ends and models that a
// configuration names.
//
// It continues after a failure, and says how to fix each one. It changes nothing, can run
// beside a server, and prints no secret.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
)

// An exam prints each finding as it comes.
type exam struct {
	out      io.Writer
	secrets  []config.Secret
	failures int
	writeErr error
}

// Run examines the configuration at path, and returns an error if anything failed.
func Run(ctx context.Context, path string, out io.Writer) error {
	// A missing secret is one failure, and the rest can be tried without it.
	cfg, err := config.Load(path, config.Options{Lenient: true})
	if err != nil {
		return err
	}
	backends, err := cfg.Open()
	if err != nil {
		return err
	}
	defer func() { _ = backends.Close() }() // nothing was written
	directory, err := cfg.Directory()
	if err != nil {
		return err
	}
	e := &exam{out: out, secrets: []config.Secret{cfg.Slack.BotToken, cfg.Slack.AppToken, cfg.Slack.SigningSecret, cfg.Store.Postgres}}
	for _, agent := range cfg.Agents {
		e.secrets = append(e.secrets, agent.APIKey)
	}
	e.configuration(cfg)
	e.store(ctx, cfg.Store)
	e.databases(ctx, backends)
	e.programs(ctx, backends)
	e.services(ctx, cfg, backends)
	e.provider(ctx, cfg.Console)
	for _, agent := range cfg.Agents {
		if agent.Kind == "acp" {
			e.program(ctx, agent)
		} else {
			e.model(ctx, agent, backends.Actions)
		}
	}
	// Last, as a large directory takes long.
	bot.Diagnose(ctx, app.Credentials(cfg), app.Features(cfg), cfg.Listings(), directory.Groups(), cfg.SendTo, e.report)

	if e.failures > 0 {
		return fmt.Errorf("failed checks: %d", e.failures)
	}
	e.print("\nAll is well. Slack's event settings and a signing secret cannot be tested from here: run `countersign serve` and mention the bot.\n")
	return e.writeErr
}

func (e *exam) configuration(cfg *config.Config) {
	const subject = "configuration"
	problems := cfg.Strays
	_, err := config.Load(cfg.Path, config.Options{})
	if err != nil {
		if problems, _ = errors.AsType[config.Problems](err); problems == nil {
			e.fail(subject, err.Error(), "Try again once the file is saved.")
		}
	}
	failed := map[config.Problem]bool{}
	for _, p := range problems {
		failed[p] = true
		e.report(bot.Finding{Subject: subject, Found: p.String(), Failed: true}) // each carries its own fix
	}
	for _, p := range cfg.Warnings {
		if !failed[p] {
			e.line("warn", subject, p.String())
		}
	}
	if err == nil && len(problems) == 0 {
		e.pass(subject, cfg.Path+" is valid")
	}
}

func (e *exam) pass(subject, found string) { e.report(bot.Finding{Subject: subject, Found: found}) }

func (e *exam) fail(subject, found, fix string) {
	e.report(bot.Finding{Subject: subject, Found: found, Fix: fix, Failed: true})
}

func (e *exam) report(f bot.Finding) {
	verdict := "ok"
	if f.Failed {
		verdict = "FAIL"
		e.failures++
	} else if f.Fix != "" {
		verdict = "warn"
	}
	e.line(verdict, f.Subject, f.Found)
	if f.Fix != "" {
		e.print("      " + f.Fix + "\n")
	}
}

// line makes safe what other programs said: they may repeat a secret, or steer a terminal.
func (e *exam) line(verdict, subject, found string) {
	for _, secret := range e.secrets {
		if secret != "" {
			found = strings.ReplaceAll(found, secret.Reveal(), secret.String())
		}
	}
	words := strings.FieldsFunc(found, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	e.print(fmt.Sprintf("%-5s %s: %.1000s\n", verdict, subject, strings.Join(words, " ")))
}

func (e *exam) print(text string) {
	if _, err := io.WriteString(e.out, text); err != nil {
		e.writeErr = err
	}
}
