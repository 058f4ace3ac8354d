package config

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/identity"
)

func (l *loader) readPeople(n *node) []Person {
	l.directory = directory{loader: l, claims: map[string]claim{}, reasons: map[string]string{}}
	if n.kind == scalar {
		l.cfg.PeopleApart = true
		l.readPeopleFile(n)
	} else {
		l.readPersons(n)
	}
	return l.directory.people
}

func (l *loader) readPeopleFile(n *node) {
	before := len(l.problems)
	defer func() { l.directory.partial = len(l.problems) > before && len(l.directory.people) == 0 }()

	path := n.path()
	if path == "" {
		return
	}
	data, written, err := l.readFile(path)
	if err != nil {
		n.fail("cannot read %.200q (%v); a relative path starts at this file's folder", n.written, err)
		return
	}
	l.noteWritten(written)
	shown := l.shown(path)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv", ".tsv", ".txt":
		l.readPeopleTable(shown, data)
	case ".yaml", ".yml", ".json":
		if root := l.parseYAML(shown, data); root != nil {
			if len(root.children) == 1 && root.has("people") {
				root = root.get("people")
			}
			l.readPersons(root)
		}
	default:
		n.fail("expected a .csv or .yaml file; export a spreadsheet as CSV")
	}
}

// readPersons reads people by name, or a list in which each carries their own.
func (l *loader) readPersons(n *node) {
	if n.kind == sequence {
		for _, item := range n.children {
			item.object("name", "slack", "email", "bot")
			l.readPerson(item, item.get("name").text())
		}
		return
	}
	for _, entry := range n.entries() {
		entry.object("slack", "email", "bot")
		l.readPerson(entry, entry.key)
	}
	l.directory.partial = n.kind == rejected
}

func (l *loader) readPerson(n *node, name string) {
	person := listing{name: cell{n.place, name}, email: cell{n.get("email").place, n.get("email").text()}}
	if person.service = n.has("bot"); person.service && (n.has("slack") || n.has("email")) {
		n.fail("a service has only `bot`, and a person only `slack` and `email`")
	}
	for _, item := range slices.Concat(n.get("slack").items(), n.get("bot").items()) {
		person.accounts = append(person.accounts, cell{item.place, item.text()})
	}
	if slack := n.get("slack"); slack.given() && len(person.accounts) == 0 && !slack.failed {
		// Without accounts the e-mail address starts to match, which must be meant.
		slack.fail("there is no account; give one or remove the key")
	}
	person.reported = n.failed
	l.directory.add(person)
}

// FindPerson returns the name of the person with this name or e-mail address, in any letter case.
// It also finds a schedule by the exact name under which it asks.
func (c *Config) FindPerson(text string) (name string, ok bool) {
	key := strings.ToLower(normalizeName(text))
	for _, p := range c.People {
		if key != "" && (key == p.Email || key == strings.ToLower(p.Name)) {
			return p.Name, true
		}
	}
	if slices.Contains(c.scheduleRequesters(), text) {
		return text, true
	}
	return "", false
}

// Listings returns the people as the directory takes them.
func (c *Config) Listings() []identity.Listing {
	var people []identity.Listing
	for _, p := range c.People {
		listing := identity.Listing{Name: p.Name, Email: p.Email, Service: p.Service}
		for _, account := range p.Accounts {
			listing.Accounts = append(listing.Accounts, identity.Account(account))
		}
		people = append(people, listing)
	}
	return people
}

// SameDirectory reports whether [Config.Directory] would give the same for c and other.
func (c *Config) SameDirectory(other *Config) bool {
	return c.provider() == other.provider() && reflect.DeepEqual(c.People, other.People) && reflect.DeepEqual(c.Roles, other.Roles) &&
		reflect.DeepEqual(c.Labels, other.Labels) &&
		slices.Equal(c.scheduleRequesters(), other.scheduleRequesters())
}

// Directory returns the people and roles. Each schedule is a service in it, with no account.
func (c *Config) Directory() (*identity.Directory, error) {
	roles := map[string]identity.Role{}
	for name, role := range c.Roles {
		roles[name] = identity.Role(role)
	}
	listings := c.Listings()
	for _, name := range c.scheduleRequesters() {
		listings = append(listings, identity.Listing{Name: name, Service: true})
	}
	directory, err := identity.NewDirectory(listings, roles)
	if err != nil {
		return nil, err
	}
	return directory.WithProvider(c.provider()).WithReaders(c.Labels), nil
}

func (c *Config) provider() identity.Provider {
	return identity.Provider{
		Issuer: c.Console.OIDC.Issuer, GroupsLast: c.Console.OIDC.GroupsLast, LinkCommand: c.Slack.Command + " link", SignInPage: c.Console.signInPage(),
	}
}
