package importer_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/admin/importer"
)

const (
	v3 = "openapi: 3.0.3\n"
	v2 = "swagger: 2.0\n"
	// onePath makes a specification whole.
	onePath = "\npaths: {/a: {get: {operationId: a}}}"
)

func api(t *testing.T) importer.OpenAPI { return importer.OpenAPI{Options: options(t, "api")} }

func draftOf(t *testing.T, source importer.OpenAPI, spec string) (importer.Draft, loaded) {
	t.Helper()
	draft, err := source.Draft("spec.yaml", []byte(spec))
	require.NoError(t, err)
	return draft, include(t, draft)
}

func notices(draft importer.Draft) string { return strings.Join(draft.Notices, "\n") }

func TestAFileThatIsNoSpecificationGetsAClearError(t *testing.T) {
	source := api(t)
	bomb := "a0: &a0 [x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for spec, want := range map[string]string{
		" \n":                           "spec.yaml: the file is empty",
		"<!DOCTYPE html>":               "HTML or XML, not a specification",
		"just words":                    "no top-level key openapi or swagger",
		`{"message":"Not found"}`:       "no top-level key openapi or swagger",
		"[1]":                           "no top-level key openapi or swagger",
		mainFile:                        "no top-level key openapi or swagger",
		"{\n\"openapi\": \"3.0.0\",\n,": "line 3 is not valid JSON",
		`{"paths":{},"paths":{}}`:       "duplicate",
		v3 + "paths: [":                 "valid JSON or YAML",
		v3 + "paths: {}\npaths: {}":     "already defined",
		v3 + "x: &x [*x]":               "valid JSON or YAML",
		v3 + bomb:                       "valid JSON or YAML",
		v3 + "---\n" + v3:               "a second YAML document",
		"\x89PNG\x00":                   "line 1 is not Unicode text",
		"openapi: 4.0.0":                `version "4.0.0"`,
		v3:                              "spec.yaml has no operations",
		v3 + "paths: 7":                 `wrong kind of value at "/paths"`,
		v3 + "paths: {/a: {head: {}}}":  "nothing can be imported:\nLeft out, because an action cannot use its method",
	} {
		_, err := source.Draft("spec.yaml", []byte(spec))
		assert.ErrorContains(t, err, want, spec)
	}
}

func TestYAMLAndJSONGiveTheSameDraft(t *testing.T) {
	asYAML, _ := draftOf(t, api(t), "\ufeff---\r\n"+v3+`x-day: &day {name: day, in: query}
paths: {/a: {get: {parameters: [{<<: *day, schema: {enum: [2024-01-02, 1, no]}}], responses: {200: {content: {text/plain: {}}}}}}}
---
`)
	asJSON, _ := draftOf(t, api(t), `{"openapi":"3.0.3","paths":{"/a":{"get":{"responses":{"200":{"content":{"text/plain":{}}}},
		"parameters":[{"name":"day","in":"query","schema":{"enum":["2024-01-02",1,"no"]}}]}}}}`)
	assert.Equal(t, asJSON, asYAML)
	assert.Contains(t, asYAML.Text, `Accept: "text/plain"`)
}

func TestEachOperationHasANameThatNoFilterChanges(t *testing.T) {
	long := strings.Repeat("long", 20)
	spec := v3 + `paths:
  /a: {get: {operationId: 一覧}, put: {operationId: repos/list-all, tags: [Repos]}}
  /b: {get: {operationId: same}, put: {operationId: SAME, tags: [repos]}, delete: {operationId: get_a}}
  /c: {get: {operationId: ` + long + `1}, put: {operationId: ` + long + `2}}`
	source := api(t)
	_, all := draftOf(t, source, spec)
	names := all.names()
	require.Equal(t, []string{"api_get_a_2", "api_repos_list_all", "api_get_a", "api_same", "api_SAME_2"}, names[:5])
	assert.Regexp(t, `^api_(long){13}l_[0-9a-f]{6}$`, names[5])
	assert.Regexp(t, `^api_(long){13}l_[0-9a-f]{6}$`, names[6])

	for want, filter := range map[string]importer.Filter{
		"api_repos_list_all api_SAME_2": {Only: []string{"repos"}},
		"api_get_a_2 " + names[6]:       {Only: []string{"GET /a", "*2"}, Except: []string{"same"}},
		"api_get_a":                     {Except: []string{"get *", "PUT *"}},
	} {
		source.Filter = filter
		draft, some := draftOf(t, source, spec)
		assert.Equal(t, want, strings.Join(some.names(), " "))
		assert.Contains(t, draft.Notices[0], fmt.Sprintf("Filtered out: %d.", 7-len(some.added)))
	}
	for want, filter := range map[string]importer.Filter{
		`nothing matches "repo"`:    {Only: []string{"same", "repo"}},
		`nothing matches "DELET *"`: {Except: []string{"DELET *"}},
		"leaves nothing":            {Except: []string{"*"}},
	} {
		source.Filter = filter
		_, err := source.Draft("spec.yaml", []byte(spec))
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyAGetCanGoWithoutApproval(t *testing.T) {
	spec := v3 + "paths: {/a: {get: {summary: Lists them, description: All., deprecated: true}, post: {}, put: {}, patch: {}, delete: {}}}"
	source := api(t)
	draft, got := draftOf(t, source, spec)
	assert.Equal(t, 5, strings.Count(draft.Text, "- approve: {by: [leads]}"))
	assert.Equal(t, "Call GET /a of api.", got.added[1].Description())

	source.Reads, source.Descriptions = true, true
	draft, got = draftOf(t, source, spec)
	assert.Equal(t, 4, strings.Count(draft.Text, "- approve: {by: [leads]}"))
	assert.Contains(t, draft.Text, "- allow: true\n    run:\n      http:\n        service: api\n        method: GET\n")
	assert.Equal(t, "Deprecated. Lists them. All.", got.added[1].Description())
}

func TestWhatIsLeftOutIsNamedInTheFileAndToTheUser(t *testing.T) {
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was followed") }))
	defer remote.Close()
	source := api(t)
	for path, want := range map[string]string{
		`/b: {$ref: "REMOTE"}`:                                                        "is to another file",
		`/b: {get: {parameters: [{$ref: "REMOTE"}]}}`:                                 "is to another file",
		`/b: {put: {requestBody: {$ref: "openapi_test.go"}}}`:                         "is to another file",
		`/b: {get: {parameters: [{$ref: "#/none"}]}}`:                                 "points to nothing",
		`/b: {get: {tags: 7}}`:                                                        "wrong kind of value",
		`/b: {options: {}}`:                                                           "cannot use its method",
		`/b: {servers: [{url: "https://other.example.com"}], get: {}}`:                "on another server",
		`/b/../c: {get: {}}`:                                                          "not a plain one",
		`/b: {put: {requestBody: {content: {text/csv: {}}}}}`:                         `its body is "text/csv"`,
		`/b: {put: {parameters: [{name: f, in: formData, type: file}]}}`:              "uploads a file",
		`/b: {get: {requestBody: {required: true, content: {application/json: {}}}}}`: "a GET cannot have a body",
		`/b: {get: {parameters: [{name: c, in: cookie, required: true}]}}`:            `needs the parameter "c"`,
		`"/b{m}": {get: {parameters: [{name: m, in: path, style: matrix}]}}`:          "its style cannot be sent",
	} {
		draft, got := draftOf(t, source, v3+"paths:\n  /a: {get: {}}\n  "+strings.ReplaceAll(path, "REMOTE", remote.URL))
		assert.Equal(t, []string{"api_get_a"}, got.names(), path)
		assert.Contains(t, draft.Notices[0], "Imported 1 of 2 operations.")
		assert.Regexp(t, "^Left out, because .*"+want+".*/b", draft.Notices[1])
		assert.Contains(t, draft.Text, "# "+draft.Notices[1])
	}
	draft, _ := draftOf(t, source, v3+`webhooks: {ping: {}}
paths: {/a: {put: {x-fine: 1, callbacks: [], requestBody: {content: {application/json: {schema: {$ref: "`+remote.URL+`"}}}}, parameters: [
  {name: c, in: cookie}, {name: p, in: path}, {name: Host, in: header}, {name: X-HTTP-Method-Override, in: header}, {name: o, in: query, schema: {type: object}}]}}}`)
	assert.Equal(t, []string{`"callbacks"`, `"$ref"`}, notKept(draft.Text))
	assert.Equal(t, 5, strings.Count(draft.Text, "# Left out, because"))
	assert.Regexp(t, `(?s)a webhook.*"ping".*Actions that lack something of their source: 1\.`, notices(draft))
}

func TestOpenAPISchemasBecomeArguments(t *testing.T) {
	draft, got := draftOf(t, api(t), v3+`paths: {/a: {put: {requestBody: {content: {application/json: {schema: {allOf: [
  {$ref: "#/components/schemas/Node"},
  {required: [size], x-go-name: N, properties: {
    size: {type: integer, format: int64, minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false, default: 3},
    private: {type: boolean, default: false},
    state: {type: string, nullable: true, enum: [open, null]},
    owner: {required: [id, name], properties: {id: {allOf: [{readOnly: true}]}, name: {type: string, nullable: true}}}}}]}}}}}}}
components: {schemas: {Node: {type: object, required: [id], properties: {
  id: {type: integer, readOnly: true}, next: {$ref: "#/components/schemas/Node"}}}}}`)
	assert.JSONEq(t, `{"type":"object","additionalProperties":false,"required":[],"properties":{
		"size":{"type":"integer","exclusiveMinimum":0,"maximum":9,"default":3},
		"private":{"type":"boolean"},
		"state":{"type":"string","enum":["open"]},
		"owner":{"type":"object","required":["name"],"properties":{"name":{"type":["string","null"]}}},
		"next":{"type":"object","required":[],"properties":{"next":{"type":"object"}}}}}`, string(got.added[0].Schema()))
	assert.Equal(t, []string{
		`"properties/id", which only the service sets`, `"properties/next/*", which contains itself`,
		`"properties/id", which only the service sets`, `"null", which counts as not given and is never sent`,
	}, notKept(draft.Text))
	assert.Contains(t, draft.Text, `# Left out, because only the service sets it: "id"`)
	assert.Contains(t, draft.Text, `# "The service's default is false."`)
}

func TestListsFollowTheirPages(t *testing.T) {
	source := api(t)
	for _, c := range []struct{ parameter, answer, want string }{
		{"q", "headers: {link: {}}", "pages: {follow: link, max: 10}"},
		{"page", "", "expects a Link header.\n        pages: {follow: link, max: 10}"},
		{"pageToken", "FIELD{nextPageToken: {}}", `pages: {follow: cursor, next: "has(value.nextPageToken) ? value.nextPageToken : ''", param: pageToken, max: 10}`},
		{"q", "FIELD{next: {type: string, format: uri}}", `pages: {follow: link, next: "has(value.next) ? value.next : ''", max: 10}`},
		{"pageName", "FIELD{next: {}, next_cursor: {}, nextLin\u212a: {}}", `url: "/a?pageName={pageName}"`},
	} {
		if fields, ok := strings.CutPrefix(c.answer, "FIELD"); ok {
			c.answer = "content: {application/json: {schema: {properties: " + fields + "}}}"
		}
		operation := "{parameters: [{name: " + c.parameter + ", in: query}], responses: {200: {" + c.answer + "}}}"
		draft, _ := draftOf(t, source, v3+"paths: {/a: {delete: "+operation+", get: "+operation+"}}")
		assert.True(t, strings.HasSuffix(draft.Text, c.want+"\n"), draft.Text)
		assert.Equal(t, c.parameter == "page", strings.Contains(notices(draft), "does not promise: 1."))
	}
}

func TestTooManyToolsAreAWarning(t *testing.T) {
	spec := v3 + "paths:\n"
	for i := range 126 { // with the configuration's one and the tool for plans, 128
		spec += fmt.Sprintf("  /a%d: {get: {}}\n", i)
	}
	for more, warned := range map[string]bool{"": false, "  /b: {get: {}}": true} {
		draft, err := api(t).Draft("spec.yaml", []byte(spec+more))
		require.NoError(t, err)
		assert.Equal(t, warned, strings.Contains(notices(draft), "an agent would be offered"))
	}
}

// Whatever text a specification puts anywhere, the draft loads, reads only its own variables,
// needs approval and keeps a value as it was.
func FuzzImportOpenAPI(f *testing.F) {
	for _, text := range append(hostileTexts, "$", "a?b={c}", "{facts.x}", "a&b=c#", "%zz", "a\u00a0b", "e\u0301") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		with := strings.NewReplacer("TEXT", string(encoded[1:len(encoded)-1])).Replace
		source := api(t)
		source.Descriptions, source.URL = true, "https://api.example.com/"
		for _, in := range []string{"query", "header", "cookie"} {
			draft, got := draftOf(t, source, with(`{"openapi":"3.1.0","servers":[{"url":"TEXT"},{"url":"TEXT"}],"webhooks":{"TEXT":{}},
			"security":[{"TEXT":["TEXT"]}],"components":{"securitySchemes":{"TEXT":{"type":"apiKey","in":"`+in+`","name":"TEXT","description":"TEXT"}}},"paths":{
			"/a":{"put":{"operationId":"TEXT","summary":"TEXT","parameters":[{"name":"-a","in":"query","schema":{"enum":["TEXT"]}}]}},
			"/b/TEXT{id}/{TEXT}":{"get":{"responses":{"200":{"content":{"application/TEXT+json":{}}}}}},
			"/c?TEXT":{"get":{}},
			"/d":{"put":{"parameters":[{"name":"TEXT","in":"query","description":"TEXT","schema":{"items":{"description":"TEXT"},"default":"TEXT"}},{"name":"TEXT","in":"header"}],
				"requestBody":{"content":{"application/json":{"schema":{"properties":{"TEXT":{"pattern":"TEXT","$ref":"TEXT"}}}}}}}},
			"/e":{"put":{"requestBody":{"content":{"application/TEXT+json":{}}}}}}}`))
			assert.Equal(t, len(got.added), strings.Count(draft.Text, "\n    rules:\n      - approve: {by: [leads]}\n    run:\n"))
			if text != "-a" {
				assert.JSONEq(t, with(`{"type":"object","additionalProperties":false,"required":[],"properties":{"a":{"enum":["TEXT"]}}}`), string(got.added[0].Schema()))
			}
		}
	})
}
