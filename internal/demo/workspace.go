package demo

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/slacksim"
	"github.com/countersign-dev/countersign/internal/slacksim/web"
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
		if len(accounts) == 0 {
			accounts = []string{fmt.Sprintf("U0MAIL%04d", i)}
		}
		roles := rolesOf(cfg, p.Name)
		add(web.Person{Account: accounts[0], Name: p.Name, Roles: roles}, p.Email)
		for n, account := range accounts[1:] {
			add(web.Person{Account: account, Name: p.Name + strings.Repeat("-alt", n+1), Note: "another account of " + p.Name}, "")
		}
	}
	if !slices.ContainsFunc(people, func(p web.Person) bool { return p.Account == stranger }) {
		add(web.Person{Account: stranger, Name: "stranger", Note: "not in the directory"}, "")
	}
	workspace.Channels = []slacksim.Channel{{ID: "C0HELPDESK", Name: "helpdesk"}, {ID: "C0GENERAL", Name: "general"}}
	workspace.Retries = []time.Duration{0, time.Second, 10 * time.Second} // soon after a restart
	return workspace, people
}

func rolesOf(cfg *config.Config, person string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(cfg.Roles)), func(role string) bool {
		return !slices.Contains(cfg.Roles[role].People, person)
	})
}

func suggestionsFor(cfg *config.Config) []web.Suggestion {
	suggestions := []web.Suggestion{{Title: "See what the agent can do", Text: "@countersign what can you do?"}}
	for _, action := range cfg.Actions {
		suggestions = append(suggestions, web.Suggestion{Title: action.Name(), Explanation: action.Description(), Text: "@countersign " + action.Name() + " "})
	}
	return suggestions
}
