package importer_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheServicesAddress(t *testing.T) {
	source := api(t)
	for _, c := range []struct{ spec, url, want, wrong string }{
		{spec: v3, want: "${API_URL}"},
		{spec: v3 + "servers: [{url: /v1/}]", want: "${API_URL}/v1"},
		{spec: v3 + `servers: [{url: "https://{h}.example.com:{p}/v1", variables: {h: {default: eu}, p: {default: 8443}}}, {url: /x}]`, want: "https://eu.example.com:8443/v1"},
		{spec: v2 + "host: a.example.com\nbasePath: /v2\nschemes: [http, https]", want: "https://a.example.com/v2"},
		{spec: v2 + "basePath: /v2", url: "https://b.example.com", want: "https://b.example.com/v2"},
		{spec: v2 + "basePath: /v2", url: "https://b.example.com/x/", want: "https://b.example.com/x"},
		{spec: v3 + `servers: [{url: "https://{tenant}.example.com/v1"}]`, url: "https://b.example.com", want: "https://b.example.com/v1"},
		{spec: v3 + `servers: [{url: "https://{tenant}.example.com"}]`, wrong: "give the whole address with --url"},
		{spec: v2 + `basePath: "/${SLACK_BOT_TOKEN}"`, wrong: "give the whole address with --url"},
		{spec: v3, url: "b.example.com", wrong: "give --url as in"},
	} {
		if source.URL = c.url; c.wrong != "" {
			_, err := source.Draft("spec.yaml", []byte(c.spec+onePath))
			assert.ErrorContains(t, err, c.wrong)
			continue
		}
		draft, _ := draftOf(t, source, c.spec+onePath)
		assert.Contains(t, draft.Text, `base_url: "`+c.want+`"`)
	}
	draft, _ := draftOf(t, api(t), v3+`paths: {/a: {get: {servers: [{url: "https://uploads.example.com"}]}}}`)
	assert.Contains(t, draft.Notices, "Calls and credentials go to https://uploads.example.com.")
}

func TestCredentialsComeFromVariables(t *testing.T) {
	const schemes = v3 + `servers: [{url: "https://a.example.com"}]
components: {securitySchemes: {
  basic: {type: http, scheme: basic}, jwt: {type: http, scheme: Bearer}, tls: {type: mutualTLS},
  key: {type: apiKey, in: header, name: X-Key}, app: {type: apiKey, in: header, name: X-App}, query: {type: apiKey, in: query, name: k},
  client: {type: oauth2, flows: {clientCredentials: {tokenUrl: "https://id.example.com/token"}}}}}
`
	for _, c := range []struct{ security, auth, tokenEnv, text, variables string }{
		{"[]", "", "", `token: "${API_TOKEN}"`, "API_TOKEN"},
		{"[{query: []}, {basic: []}, {}]", "", "", `user: "${API_USER}"`, "API_PASSWORD API_USER"},
		{"[{query: []}, {basic: []}]", "query", "", `url: "/a?k=${API_API_KEY}"`, "API_API_KEY"},
		{"[{key: [], app: []}]", "", "", `X-Key: "${API_API_KEY_2}"`, "API_API_KEY API_API_KEY_2"},
		{"[{client: [read]}]", "", "", "scopes: [read]", "API_CLIENT_ID API_CLIENT_SECRET"},
		{"[{basic: []}]", "", "API_MINE", `token: "${API_MINE}"`, "API_MINE"},
		{"[{tls: []}]", "", "", `# Not kept: "security", which asks for "tls"`, "API_TOKEN"},
	} {
		source := api(t)
		source.Auth, source.TokenEnv = c.auth, c.tokenEnv
		draft, got := draftOf(t, source, schemes+"security: "+c.security+onePath)
		assert.Contains(t, draft.Text, c.text)
		assert.Equal(t, c.variables, strings.Join(got.variables, " "))
		for _, variable := range got.variables {
			assert.Contains(t, notices(draft), "Set "+variable+" to ")
		}
	}
	source := api(t)
	source.Auth = "tls"
	_, err := source.Draft("spec.yaml", []byte(schemes+onePath))
	assert.ErrorContains(t, err, `those that can are "app, basic, client, jwt, key, query"`)
}

func TestImportingBesideWhatIsThere(t *testing.T) {
	own := api(t)
	own.Name = "own"
	draft, _ := draftOf(t, own, v3+onePath)
	assert.NotContains(t, draft.Text, "services:")
	own.URL = "https://b.example.com"
	_, err := own.Draft("spec.yaml", []byte(v3+onePath))
	assert.ErrorContains(t, err, `has a service "own" already`)

	source := api(t)
	first, got := draftOf(t, source, v3+onePath)
	source.Config = got.Config
	again, err := source.Draft("spec.yaml", []byte(v3+onePath))
	require.NoError(t, err)
	assert.Equal(t, first.Text, again.Text, "it can replace the first")
	assert.Contains(t, notices(again), "has 1 of these actions already")
	_, err = source.Draft("spec.yaml", []byte(v3+"paths: {/b: {get: {}}}"))
	assert.ErrorContains(t, err, "a.yaml; choose another name", "no other file could use its service")
}
