package config

import (
	"github.com/countersign-dev/countersign/internal/backend/httpaction"
)

// readModelHeaders takes every value for a secret, since only the server knows which are.
func readModelHeaders(agent *node) (headers map[string]Secret) {
	for _, entry := range agent.get("headers").entries() {
		header, err := httpaction.ParseHeader(entry.key, "", nil)
		switch _, twice := headers[header.Name]; {
		case err != nil:
			entry.fail("%v", err)
		case header.Name == "Content-Type" || header.Name == "Accept":
			entry.fail("this header is set by Countersign; remove it")
		case twice:
			entry.fail("this header is given twice; keep one")
		case header.Name == "Authorization" && agent.has("api_key"):
			entry.fail("api_key sets this header; keep one of them")
		case headers == nil:
			headers = map[string]Secret{header.Name: entry.secret()}
		default:
			headers[header.Name] = entry.secret()
		}
	}
	return headers
}
