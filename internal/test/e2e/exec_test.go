package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A workbench is a folder in which a test and the programs that the bot runs meet.
type workbench struct {
	t   *testing.T
	dir string
}

func newWorkbench(t *testing.T) workbench { return workbench{t, t.TempDir()} }

func (w workbench) write(name, text string) string {
	path := filepath.Join(w.dir, name)
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// read gives "" for a file that is not there.
func (w workbench) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(data)
}

func (w workbench) await(name, text string) {
	require.Eventually(w.t, func() bool { return strings.Contains(w.read(name), text) }, 45*time.Second, 10*time.Millisecond)
}

// deployRig adds an action that notes its arguments in "calls" and then runs script.
func deployRig(t *testing.T, script, keys string) (*rig.Rig, workbench) {
	w := newWorkbench(t)
	program := w.write("deploy", "#!/bin/sh\nprintf '[%s]' \"$@\" >> calls; echo >> calls\n"+script)
	r := rig.New(t, rig.Options{Binary: true, Stopped: true, Edits: []string{"\nactions:\n", `
actions:
  deploy:
    args:
      service: {type: string}
      tags: {type: array, optional: true}
    rules:
      - approve: {by: [leads]}
    card: {result: "{{.result}}"}
    run:
      exec:
        command: [` + program + `, [--tag, "{tags}"], "{service}"]
        dir: ` + w.dir + `
        env: {KEY: "${DEPLOY_KEY}"}
        ` + keys + "\n"}})
	r.Env["DEPLOY_KEY"] = "dummy-deploy-key"
	r.Start()
	return r, w
}

func approveDeploy(r *rig.Rig, arguments string) *rig.Thread {
	thread := r.Ask(rig.Support1, "deploy "+arguments)
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	return thread
}

func TestExecRunsWhatWasApprovedAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	r, w := deployRig(t, `echo "used $KEY and <$SLACK_BOT_TOKEN>"`, "")
	refused := r.Ask(rig.Support1, "deploy service=--all")
	refused.Wait(rig.Agent, "refused", "could take for an option")
	assert.Empty(t, refused.All(rig.Card))

	thread := approveDeploy(r, `service="web; touch hacked" tags=["a","b"]`)
	thread.Wait(rig.Card, "Applied", "used [redacted] and <>")
	assert.Equal(t, "[--tag][a][--tag][b][web; touch hacked]\n", w.read("calls"))

	r.Bot.Stop()
	audit, code := r.Run("audit", "export")
	require.Zero(t, code, audit)
	assert.Contains(t, audit, "{service}")
	assert.NotContains(t, audit+r.Bot.Log(), "dummy-deploy-key")
}

func TestExecExitStatusIsUnknownUnlessVouchedFor(t *testing.T) {
	t.Parallel()
	r, w := deployRig(t, `echo "no luck" >&2; exit "$1"`, "failed_codes: [2]")
	approveDeploy(r, "service=1").Wait(rig.Card, "Outcome unknown", "status 1", "no luck")
	approveDeploy(r, "service=2").Wait(rig.Card, "Failed", "status 2")
	assert.Equal(t, "[1]\n[2]\n", w.read("calls"))
}

func TestExecIsRepeatedAfterACrashOnlyIfIdempotent(t *testing.T) {
	for keys, want := range map[string]struct{ outcome, calls string }{
		"idempotent: false": {"Outcome unknown", "[web]\n"},
		"idempotent: true":  {"Applied", "[web]\n[web]\n"},
	} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			r, w := deployRig(t, `[ -e began ] && exit; echo yes > began; exec sleep 30`, keys)
			thread := approveDeploy(r, "service=web")
			w.await("began", "yes")
			r.Restart()
			thread.Wait(rig.Card, want.outcome)
			assert.Equal(t, want.calls, w.read("calls"))
		})
	}
}

const webDeployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","namespace":"production","generation":7},
"spec":{"replicas":3,"template":{"spec":{"containers":[{"name":"web","image":"web:1.4"}]}}},"status":{"readyReplicas":3}}`

func TestKubectlExample(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t)
	w.write("web", webDeployment)
	w.write("kubectl", `#!/bin/sh
cd "$HOME"
case $1 in
get) cat "${2#deployment/}" 2>/dev/null || true ;;
rollout) echo "$KUBECONFIG $*" >> calls; sed 's/:7}/:8}/' web > next; mv next web; echo "$3 restarted" ;;
esac`)
	r := httpExample(t, "kubectl-restart.yaml", rig.Options{Binary: true}, "PATH="+w.dir, "KUBECTL_HOME="+w.dir, "DEPLOY_KUBECONFIG=dummy.yaml")
	r.Ask(rig.Support1, "restart namespace=production deployment=db").Wait(rig.Agent, "There is no such deployment")

	threads := []*rig.Thread{
		r.Ask(rig.Support1, "restart namespace=production deployment=web"),
		r.Ask(rig.Support1, "restart namespace=production deployment=web"),
	}
	first, second := threads[0].Wait(rig.Card, "Restart web in production", "web:1.4"), threads[1].Wait(rig.Card)
	w.write("web", strings.Replace(webDeployment, `"readyReplicas":3`, `"readyReplicas":2`, 1))
	r.Click(rig.Lead1, first, "Approve")
	r.Click(rig.Lead1, second, "Approve")

	var applied, stale int
	for _, thread := range threads {
		thread.Wait(rig.Agent, "applied")
		applied += len(thread.All(rig.Agent, "was applied"))
		stale += len(thread.All(rig.Agent, "(stale)"))
	}
	assert.Equal(t, []int{1, 1}, []int{applied, stale})
	assert.Equal(t, "dummy.yaml rollout restart deployment/web --namespace=production\n", w.read("calls"))
}
