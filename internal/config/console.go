package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/moreslices"
)

// Console says where the console is and who vouches for its visitors. URL is empty if
// it is off.
type Console struct {
	URL     string // an origin: no path, and no slash at its end
	Session time.Duration
	OIDC    OIDC
}

func (c Console) signInPage() string {
	if c.URL == "" {
		return ""
	}
	return c.URL + "/console/sign-in"
}

// OIDC is a client of the company's identity provider.
type OIDC struct {
	Issuer       string
	ClientID     string
	ClientSecret Secret
	// Scopes is nil if the file leaves them to us.
	Scopes         []string
	Domains        []string // in lower case
	AssumeVerified bool
	GroupsClaim    string
	GroupsLast     time.Duration
	// WantsGroups is whether a role is filled by the provider's groups.
	WantsGroups bool
	// Google is set if the issuer is Google, where anyone can have an account and
	// nobody can be asked to sign in again.
	Google bool
}

const (
	providerPrefix = "oidc:"
	googleHost     = "accounts.google.com"
)

var domainName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`)

func (l *loader) readConsole(n *node) Console {
	if l.hasConsole = n.given(); !n.given() || !n.object("url", "session", "oidc") {
		return Console{}
	}
	address := n.need("url", "give the address at which browsers reach this server, as in `url: https://countersign.example.com`")
	c := Console{URL: strings.ToLower(address.secureEndpoint("https://countersign.example.com")), Session: n.get("session").duration(12 * time.Hour)}
	if u, err := url.Parse(c.URL); err == nil && u.Path != "" {
		address.fail("give only the scheme and the host; the console is always under /console/")
	}
	if provider := n.need("oidc", "add `oidc:` with issuer, client_id and client_secret"); provider.given() {
		c.OIDC = readOIDC(provider)
	}

	var unaddressed []string
	for _, p := range l.cfg.People {
		if p.Email == "" && !p.Service {
			unaddressed = append(unaddressed, p.Name)
		}
	}
	if len(unaddressed) > 0 {
		n.warn("people without an email cannot sign in; until everyone has one, nobody new can join by signing in, because they could be one of those people; add an email for %.300s", strings.Join(unaddressed, ", "))
	}
	return c
}

func (n *node) secureEndpoint(example string) string {
	if n.text() == "" {
		return ""
	}
	address, exposed := n.endpoint(example)
	if exposed {
		n.fail("use https; plain http would expose sign-ins, and is only for loopback")
	}
	return address
}

func readOIDC(n *node) OIDC {
	if !n.object("issuer", "client_id", "client_secret", "scopes", "domains", "assume_verified", "groups_claim", "groups_last") {
		return OIDC{}
	}
	o := OIDC{
		ClientID:       n.need("client_id", "copy it from the application that you registered with the provider").text(),
		ClientSecret:   n.need("client_secret", "add `client_secret: ${OIDC_CLIENT_SECRET}`").secret(),
		AssumeVerified: n.get("assume_verified").boolean(false),
		GroupsClaim:    cmp.Or(n.get("groups_claim").text(), "groups"),
		GroupsLast:     n.get("groups_last").duration(7 * day),
	}
	issuer := n.need("issuer", "give the provider's address, as in `issuer: https://login.example.com`")
	if issuer.secureEndpoint("https://login.example.com") != "" {
		o.Issuer = issuer.text() // a final slash is part of it
	}
	if u, err := url.Parse(o.Issuer); err == nil {
		o.Google = strings.EqualFold(u.Hostname(), googleHost)
	}
	if o.Google && !n.get("domains").given() {
		issuer.warn("any Google account can sign in, even a personal one that was made with a company address; add `domains` to accept only the accounts that your company manages")
	}
	if strings.Contains(o.Issuer, "/.well-known/") {
		issuer.fail("give the issuer, which is this address without /.well-known/ and what follows")
	}
	if n.has("scopes") {
		o.Scopes = []string{}
	}
	for _, item := range n.get("scopes").items() {
		o.Scopes = append(o.Scopes, strings.Fields(item.text())...)
	}
	for _, item := range n.get("domains").items() {
		domain := strings.TrimPrefix(strings.ToLower(item.text()), "@")
		if !item.failed && !domainName.MatchString(domain) {
			item.fail("%.60q is not a domain such as example.com", item.written)
		}
		o.Domains = moreslices.AppendNew(o.Domains, domain)
	}
	if domains := n.get("domains"); domains.given() && len(o.Domains) == 0 && !domains.failed {
		domains.fail("nobody could sign in; name a domain, or remove the key to allow any")
	}
	return o
}

// checkSignIn refuses a rule's sign_in if nobody could ever meet it.
func (l *loader) checkSignIn(n *node) {
	switch {
	case !l.hasConsole:
		n.fail("nobody could approve, because signing in needs the console; add a `console` section")
	case l.cfg.Console.OIDC.Google:
		n.fail("nobody could approve, because Google cannot be made to ask for a fresh sign-in; remove sign_in, or use another identity provider")
	}
}

func (l *loader) readAuditors(n *node) []string {
	roles := l.readRoleNames(n)
	if len(roles) > 0 && !l.hasConsole {
		n.warn("auditors search the log in the console, and there is no `console` section")
	}
	return roles
}

func isProviderGroup(member string) bool {
	return strings.HasPrefix(strings.ToLower(member), providerPrefix)
}

// readProviderGroup reports whether n was meant as one.
func (l *loader) readProviderGroup(n *node, role *Role) bool {
	if n.kind == mapping && n.has("oidc") {
		n.fail("write the provider's group as oidc:NAME, with no space after the colon")
		return true
	}
	if n.kind != scalar || !isProviderGroup(n.text()) {
		return n.failed
	}
	switch group := strings.TrimSpace(n.text()[len(providerPrefix):]); {
	case group == "":
		n.fail("name the group as the provider does, as in oidc:finance")
	case !l.hasConsole:
		n.fail("the provider's groups come with a sign-in; add a `console` section")
	default:
		if l.cfg.Console.OIDC.Google {
			n.warn("Google does not say which groups someone is in, so this gives the role to nobody; use a Slack user group, or name the people")
		}
		role.ProviderGroups, l.cfg.Console.OIDC.WantsGroups = moreslices.AppendNew(role.ProviderGroups, group), true
	}
	return true
}

// consoleDigest is empty without a console.
func (c *Config) consoleDigest() (lines []string) {
	if c.Console.URL == "" {
		return nil
	}
	for name, role := range c.Roles {
		lines = append(lines, fmt.Sprintf("provider role %q %q", name, sorted(role.ProviderGroups)))
	}
	o := c.Console.OIDC
	return append(lines, fmt.Sprintf("console %q %q %q %t %q %d %d %q",
		o.Issuer, o.ClientID, sorted(o.Domains), o.AssumeVerified, o.GroupsClaim, o.GroupsLast, c.Console.Session, sorted(c.Auditors)))
}
