package config

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

var credentialKeys = []string{"token", "basic", "oauth", "token_command"}

// A credential says how a service's tokens are obtained. Each kind is plain data, so that a
// reload can compare it, and is held by pointer, so that printing a [Config] shows no secret of it.
type credential interface {
	open() *httpaction.Credential
}

type (
	bearerToken  struct{ token string }
	basicLogin   struct{ user, password string }
	oauthClient  struct{ httpaction.OAuth }
	tokenCommand struct {
		argv, env []string
		dir       string
	}
)

func (c *bearerToken) open() *httpaction.Credential { return httpaction.Bearer(c.token) }
func (c *basicLogin) open() *httpaction.Credential  { return httpaction.Basic(c.user, c.password) }
func (c *oauthClient) open() *httpaction.Credential { return c.Credential() }
func (c *tokenCommand) open() *httpaction.Credential {
	return httpaction.TokenCommand(c.argv, c.env, c.dir)
}

func (l *loader) readCredential(service *node) credential {
	var n *node
	for _, key := range credentialKeys {
		if next := service.get(key); next.given() && n != nil {
			service.failAt(max(n.line, next.line), "%s and %s are both given; keep one", n.key, key)
		} else if next.given() {
			n = next
		}
	}
	switch {
	case n == nil:
		return nil
	case n.key == "basic":
		n.object("user", "password")
		user := n.need("user", "give the user's name").secret().Reveal()
		if strings.Contains(user, ":") {
			n.get("user").fail("a user's name cannot hold a colon; give what follows it as password")
		}
		password := n.get("password").secret().Reveal()
		return &basicLogin{user, password}
	case n.key == "oauth":
		return readOAuth(n)
	case n.key == "token_command":
		return l.readTokenCommand(n)
	}
	token := n.secret().Reveal()
	if strings.Contains(token, " ") {
		n.fail("give only the token, which is sent as `Authorization: Bearer TOKEN`; for another scheme, use headers")
	}
	return &bearerToken{token}
}

func readOAuth(n *node) credential {
	n.object("token_url", "client_id", "client_secret", "scopes", "params")
	client := httpaction.OAuth{
		ClientID:     n.need("client_id", "give the client's ID").secret().Reveal(),
		ClientSecret: n.need("client_secret", "add `client_secret: ${NAME}`").secret().Reveal(),
		Params:       url.Values{},
	}
	tokenURL := n.need("token_url", "give the address that issues tokens")
	if text, ok := new(httpReader).url(tokenURL); ok {
		if address, err := httpaction.ParseAddress(text, nil); err != nil {
			tokenURL.fail("%v", err)
		} else {
			client.TokenURL = text
			warnIfExposed(tokenURL, address.Origin())
		}
	}
	for _, scope := range n.get("scopes").items() {
		client.Scopes = append(client.Scopes, scope.text())
	}
	for _, param := range n.get("params").entries() {
		client.Params.Set(param.key, param.text())
	}
	return &oauthClient{client}
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// readTokenCommand takes a list, or {argv, env} for a program that needs variables.
func (l *loader) readTokenCommand(n *node) credential {
	var argv, env []string
	list := n
	if n.kind == mapping {
		n.object("argv", "env")
		list = n.need("argv", "give the program and its arguments as a list")
		for _, entry := range n.get("env").entries() {
			if !variableName.MatchString(entry.key) {
				entry.fail("a variable's name has only letters, digits and _")
			}
			env = append(env, entry.key+"="+entry.secret().Reveal())
		}
	}
	if list.given() && (list.kind != sequence || len(list.children) == 0) {
		list.reject("give the program and its arguments as a list, as in [gcloud, auth, print-access-token]; there is no shell")
	}
	for _, item := range list.children {
		text, _ := item.expanded(true)
		argv = append(argv, text)
	}
	return &tokenCommand{argv, env, l.dir}
}
