package config

import "github.com/countersign-dev/countersign/identity"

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

// Directory returns the people and roles.
func (c *Config) Directory() (*identity.Directory, error) {
	roles := map[string]identity.Role{}
	for name, role := range c.Roles {
		roles[name] = identity.Role(role)
	}
	directory, err := identity.NewDirectory(c.Listings(), roles)
	if err != nil {
		return nil, err
	}
	return directory.WithProvider(identity.Provider{Issuer: c.Console.OIDC.Issuer, GroupsLast: c.Console.OIDC.GroupsLast, LinkCommand: c.Slack.Command + " link"}), nil
}
