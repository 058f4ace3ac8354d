package httpaction_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestWriteWhoseAnswerFindsNoRoomKeepsATruthfulOutcome(t *testing.T) {
	body := `{"ok":false,"pad":"` + strings.Repeat("x", 100<<10) + `"}`
	for name, c := range map[string]struct {
		call  string
		state approvals.State
	}{
		"the status says it":     {"", approvals.Applied},
		"only the body can tell": {`, failed_when: "!value.ok"`, approvals.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAPI(t, saying(http.StatusOK, body))
			backendtest.UseUpMemory(t, strings.TrimPrefix(a.URL, "http://"))
			end := newFixture(t, setup{base: a.URL, run: "timeout: 2s" + c.call}).do("{}")
			assert.Equal(t, c.state, end.State, end.Reason)
			assert.Equal(t, http.MethodPost, a.only(t).method)
		})
	}
}
