package token_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/countersign-dev/countersign/approvals/token"
)

// This receiver keeps its state in memory. The one in docs/examples/receiver does the
// same steps in one database transaction.
func Example() {
	_, verifier := setUp() // token.NewVerifier, with made-up keys
	state := []byte(`{"account": {"id": 9007199254740993, "name": "<é>"}}`)
	spent := map[string]bool{}

	receive := func(r *http.Request) string {
		claims, body, err := verifier.VerifyRequest(r)
		switch {
		case err != nil:
			return err.Error()
		case claims.Action != "credit":
			return "not a credit"
		case spent[claims.ID]:
			return "used already"
		case !claims.SameFacts(state):
			return "the account has changed"
		}
		spent[claims.ID] = true
		return fmt.Sprintf("applying %s, approved by %s", body, claims.Approvers)
	}

	approval := sign("a")
	for _, sent := range []string{`{"account":1}`, body, body} {
		r := httptest.NewRequest(http.MethodPost, "/a%2Fb?c=1", strings.NewReader(sent))
		r.Header.Set(token.Header, approval)
		fmt.Println(receive(r))
	}
	// Output:
	// the approval token is for another receiver or another call
	// applying {"account":9007199254740993}, approved by [finance1]
	// used already
}
