//go:build integration

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestKubectlExampleWithTheRealProgram(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("kubectl")
	require.NoError(t, err)

	const apps = `{"groupVersion":"apps/v1","version":"v1"}`
	answers := map[string]string{
		"/api":  `{"kind":"APIVersions","versions":[]}`,
		"/apis": `{"kind":"APIGroupList","apiVersion":"v1","groups":[{"name":"apps","versions":[` + apps + `],"preferredVersion":` + apps + `}]}`,
		"/apis/apps/v1": `{"kind":"APIResourceList","groupVersion":"apps/v1",
			"resources":[{"name":"deployments","singularName":"deployment","namespaced":true,"kind":"Deployment","verbs":["get","patch"]}]}`,
		"/apis/apps/v1/namespaces/production/deployments/web": webDeployment,
	}
	patches := make(chan string, 10)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, found := answers[r.URL.Path]
		if !found {
			http.NotFound(w, r)
			return
		}
		if r.Method != http.MethodGet {
			body, _ := io.ReadAll(r.Body)
			patches <- r.Method + " " + string(body)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(api.Close)
	w := newWorkbench(t)
	kubeconfig := w.write("kubeconfig", `{"apiVersion":"v1","kind":"Config","current-context":"test",
		"contexts":[{"name":"test","context":{"cluster":"test"}}],"clusters":[{"name":"test","cluster":{"server":"`+api.URL+`"}}]}`)
	r := httpExample(t, "kubectl-restart.yaml", rig.Options{Binary: true}, "PATH="+os.Getenv("PATH"), "KUBECTL_HOME="+w.dir, "DEPLOY_KUBECONFIG="+kubeconfig)

	r.Ask(rig.Support1, "restart namespace=production deployment=db").Wait(rig.Agent, "There is no such deployment")
	thread := r.Ask(rig.Support1, "restart namespace=production deployment=web")
	card := thread.Wait(rig.Card, "Restart web in production", "web:1.4")
	require.Empty(t, patches)
	r.Click(rig.Lead1, card, "Approve")
	thread.Wait(rig.Card, "Applied", "deployment.apps/web restarted")
	require.Len(t, patches, 1)
	assert.Regexp(t, `^PATCH .*kubectl.kubernetes.io/restartedAt`, <-patches)
}
