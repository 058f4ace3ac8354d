package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A requirement is one way to log in: security schemes that go together, each with its scopes.
type requirement map[string][]string

func (r requirement) String() string { return strings.Join(slices.Sorted(maps.Keys(r)), "+") }

type securityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	In          string `json:"in"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Flows       struct {
		ClientCredentials struct {
			TokenURL string `json:"tokenUrl"`
		} `json:"clientCredentials"`
	} `json:"flows"`
	// These are Swagger's.
	Flow     string `json:"flow"`
	TokenURL string `json:"tokenUrl"`
}

// login chooses the way that most of the operations take, and of those the most usual kind.
func (i OpenAPI) login(spec *specification, chosen []*operation) (login, error) {
	if i.TokenEnv != "" {
		return login{credential: []string{"token: " + yamlVariable(i.TokenEnv)}, advice: []string{"Set " + i.TokenEnv + " to a bearer token."}}, nil
	}
	schemes := spec.Components.SecuritySchemes
	if spec.swagger {
		schemes = spec.SecurityDefinitions
	}
	ways, uses := waysToLogIn(schemes, chosen)
	var logins []login
	var names, unusable []string
	for _, name := range slices.Sorted(maps.Keys(ways)) {
		if l, err := i.newLogin(spec, schemes, ways[name]); err != nil {
			unusable = append(unusable, leftOutNote("security scheme "+name, err))
		} else {
			logins, names = append(logins, l), append(names, name)
		}
	}
	if i.Auth != "" {
		if logins = slices.DeleteFunc(logins, func(l login) bool { return l.way != i.Auth }); len(logins) == 0 {
			return login{}, fmt.Errorf("no security scheme %q can be used; those that can are %s", i.Auth, comment(strings.Join(names, ", ")))
		}
	}
	if len(logins) == 0 {
		return login{advice: append(unusable, "The service has no credentials. If it needs some, add them, or import with --token-env.")}, nil
	}
	best := slices.MinFunc(logins, func(a, b login) int { return cmp.Or(uses[b.way]-uses[a.way], int(a.kind-b.kind)) })
	if best.advice = append(best.advice, unusable...); len(logins) > 1 {
		best.advice = append(best.advice, fmt.Sprintf("That is the security scheme %s. --auth chooses from %s.", comment(best.way), comment(strings.Join(names, ", "))))
	}
	return best, nil
}

// waysToLogIn gathers the scopes of each way, and counts the operations that take it.
func waysToLogIn(schemes jsonObject, chosen []*operation) (ways map[string]requirement, uses map[string]int) {
	ways, uses = map[string]requirement{}, map[string]int{}
	for name := range schemes {
		ways[name] = requirement{name: nil}
	}
	for _, o := range chosen {
		for _, way := range o.Security {
			name := way.String()
			if name == "" {
				continue // credentials are optional
			}
			if uses[name]++; ways[name] == nil {
				ways[name] = requirement{}
			}
			for scheme, scopes := range way {
				ways[name][scheme] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(ways[name][scheme], scopes))))
			}
		}
	}
	return ways, uses
}
