package demo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/app"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/demo/slacksim/web"
)

const stranger = "U0STRANGER"

// populate makes a workspace with an account for everyone in cfg, and one stranger.
func populate(cfg *config.Config) (workspace slacksim.Config, people []web.Person) {
	add := func(p web.Person, email string) {
		people = append(people, p)
		workspace.Users = append(workspace.Users, slacksim.User{ID: p.Account, Name: p.Name, Email: email})
	}
	for i, p := range cfg.People {
		accounts := p.Accounts
		if p.Service {
			for _, id := range accounts {
				people = append(people, web.Person{Account: id, Name: p.Name, Note: "posts alerts"})
				workspace.Bots = append(workspace.Bots, slacksim.Bot{ID: id, Name: p.Name})
			}
			continue
		}
		if len(accounts) == 0 {
			accounts = []string{fmt.Sprintf("U0MAIL%04d", i)}
		}
		roles := rolesOf(cfg, p.Name)
		add(web.Person{Account: accounts[0], Name: p.Name, Roles: roles}, p.Email)
		for n, account := range accounts[1:] {
			add(web.Person{Account: account, Name: p.Name + strings.Repeat("-alt", n+1), Note: "also " + p.Name}, "")
		}
	}
	if !slices.ContainsFunc(people, func(p web.Person) bool { return p.Account == stranger }) {
		add(web.Person{Account: stranger, Name: "stranger", Note: "not listed"}, "")
	}
	workspace.Channels = []slacksim.Channel{{ID: helpdeskChannel, Name: "helpdesk"}, {ID: "C0GENERAL", Name: "general"}}
	for _, id := range slices.Concat(app.Features(cfg).Alerts, cfg.SendTo) {
		if !slices.ContainsFunc(workspace.Channels, func(c slacksim.Channel) bool { return c.ID == id }) {
			workspace.Channels = append(workspace.Channels, slacksim.Channel{ID: id, Name: strings.ToLower(strings.TrimPrefix(id, "C0"))})
		}
	}
	workspace.Commands = []string{cfg.Slack.Command}
	workspace.Retries = []time.Duration{0, time.Second, 10 * time.Second} // soon after a restart
	return workspace, people
}

func rolesOf(cfg *config.Config, person string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(cfg.Roles)), func(role string) bool {
		return !slices.Contains(cfg.Roles[role].People, person)
	})
}

func hasNoModel(cfg *config.Config) bool {
	return !slices.ContainsFunc(cfg.Agents, func(a config.Agent) bool { return a.Kind != "commands" })
}

func suggestionsFor(cfg *config.Config) []web.Suggestion {
	suggestions := []web.Suggestion{{Title: "See what the agent can do", Text: "@countersign what can you do?"}}
	for _, action := range cfg.Actions {
		suggestions = append(suggestions, web.Suggestion{Title: action.Name(), Explanation: action.Description(), Text: "@countersign " + action.Name() + " "})
	}
	for _, t := range cfg.Triggers {
		if t.Cron != "" {
			continue // nobody sets off a schedule
		}
		service := cfg.People[slices.IndexFunc(cfg.People, func(p config.Person) bool { return p.Name == t.Service })]
		alert := web.Suggestion{Title: "Set off " + t.Name, As: service.Accounts[0], Channel: t.Channel, Text: "Something is wrong", Explanation: "Any post will do."}
		if t.Match != nil {
			alert.Text, alert.Explanation = t.Match.String(), "Write a post that matches this pattern."
		}
		suggestions = append(suggestions, alert)
	}
	return append(suggestions, web.Suggestion{Title: "See the slash command", Text: cfg.Slack.Command + " help"})
}
