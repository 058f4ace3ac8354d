package e2e

import (
	"bufio"
	"crypto/ed25519"
	"database/sql"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A walletRig is the example receiver as its own process, and the bot with a relay between
// them that shows the test each write.
type walletRig struct {
	*rig.Rig
	t     *testing.T
	url   *url.URL
	db    *sql.DB
	relay *standIn
	// hold keeps writes from the receiver, for the test to deliver or not.
	hold atomic.Bool
}

func newWalletRig(t *testing.T, program string, opts rig.Options) *walletRig {
	w := &walletRig{t: t}
	var proxy atomic.Pointer[httputil.ReverseProxy]
	w.relay = newStandIn(t, func(rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && w.hold.Load() {
			<-r.Context().Done()
		} else {
			proxy.Load().ServeHTTP(rw, r)
		}
	})
	w.Rig = httpExample(t, "receiver/countersign.yaml", opts, "WALLET_URL="+w.relay.URL)

	file := filepath.Join(w.Dir, "wallet.db")
	cmd := exec.Command(program, "-listen", "127.0.0.1:0", "-db", file, "-keys", w.Bot.URL+"/.well-known/jwks.json")
	printed, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	w.url, err = url.Parse(strings.TrimSpace(line))
	require.NoError(t, err)
	proxy.Store(httputil.NewSingleHostReverseProxy(w.url))
	w.db, err = sql.Open("sqlite", file+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.db.Close()) })
	return w
}

func (w *walletRig) approve() *rig.Thread {
	thread := w.Ask(rig.Support1, "credit account=1 amount_cents=700")
	w.Click(rig.Finance1, thread.Wait(rig.Card, "Credit $7.00 to account 1"), "Approve")
	return thread
}

// held returns an approved write that the receiver has not seen.
func (w *walletRig) held() apiCall {
	w.hold.Store(true)
	w.approve()
	return w.relay.next(w.t, w.Rig)
}

func (w *walletRig) deliver(uri, body, approval string) (answer string) {
	request, _ := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.url.String()+uri, strings.NewReader(body))
	request.Header.Set(token.Header, approval)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(response.Body)
	return response.Status + ": " + string(said)
}

func (w *walletRig) replay(call apiCall) string {
	return w.deliver(call.uri, call.body, call.header.Get(token.Header))
}

func (w *walletRig) value(query string) (n int) {
	require.NoError(w.t, w.db.QueryRowContext(w.Context(), query).Scan(&n))
	return n
}

func (w *walletRig) balance() int { return w.value("SELECT balance_cents FROM accounts WHERE id = 1") }

func TestExampleReceiver(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "receiver")
	output, err := exec.Command("go", "build", "-o", program, "../../../docs/examples/receiver").CombinedOutput()
	require.NoError(t, err, "%s", output)
	run := func(name string, opts rig.Options, test func(*testing.T, *walletRig)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, newWalletRig(t, program, opts)) })
	}

	run("accepts the bot's token, once", rig.Options{Binary: true}, func(t *testing.T, w *walletRig) {
		w.approve().Wait(rig.Card, "Applied", "The balance is now $57.00.")
		// With the state put back, only the single-use ID stands in the way.
		_, err := w.db.Exec("UPDATE accounts SET balance_cents = 5000")
		require.NoError(t, err)
		assert.Contains(t, w.replay(w.relay.next(t, w.Rig)), "409 Conflict: this approval has been used")
		assert.Equal(t, 5000, w.balance())
	})
	run("applies one of many deliveries at once", rig.Options{}, func(t *testing.T, w *walletRig) {
		call, answers := w.held(), make([]string, 8)
		var deliveries sync.WaitGroup
		for i := range answers {
			deliveries.Go(func() { answers[i] = w.replay(call) })
		}
		deliveries.Wait()
		assert.Equal(t, len(answers)-1, strings.Count(strings.Join(answers, ""), "409 Conflict"))
		assert.Equal(t, 5700, w.balance())
	})
	run("refuses a forged or re-aimed token", rig.Options{Binary: true}, func(t *testing.T, w *walletRig) {
		call := w.held()
		genuine := call.header.Get(token.Header)
		signed := genuine[:strings.LastIndex(genuine, ".")]
		otherKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
		forged := signed + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(otherKey, []byte(signed)))

		assert.Contains(t, w.deliver(call.uri, call.body, forged), token.ErrInvalid.Error())
		assert.Contains(t, w.deliver(call.uri, call.body, ""), token.ErrInvalid.Error())
		assert.Contains(t, w.deliver(call.uri, strings.Replace(call.body, "700", "70000", 1), genuine), token.ErrMisdirected.Error())
		assert.Contains(t, w.deliver(call.uri+"?account=2", call.body, genuine), token.ErrMisdirected.Error())
		require.Equal(t, 5000, w.balance())
		assert.Contains(t, w.replay(call), "200 OK")
	})
	run("refuses a token for another receiver", rig.Options{Edits: []string{"audience: wallet", "audience: payroll"}}, func(t *testing.T, w *walletRig) {
		w.approve().Wait(rig.Card, "Failed", token.ErrMisdirected.Error())
		assert.Equal(t, 5000, w.balance())
	})
	run("refuses an expired token", rig.Options{}, func(t *testing.T, w *walletRig) {
		w.Clock.Advance(-token.Lifetime - time.Minute)
		w.approve().Wait(rig.Card, "Failed", token.ErrExpired.Error())
		assert.Equal(t, 5000, w.balance())
	})
	run("refuses what no person approved", rig.Options{Edits: []string{"approve: {by: [finance]}", "allow: true"}}, func(t *testing.T, w *walletRig) {
		w.Ask(rig.Support1, "credit account=1 amount_cents=700").Wait(rig.Agent, "403 Forbidden")
		assert.Equal(t, 5000, w.balance())
	})
	run("refuses state that moved after the bot's last look", rig.Options{Binary: true}, func(t *testing.T, w *walletRig) {
		call := w.held()
		_, err := w.db.Exec("UPDATE accounts SET balance_cents = 1")
		require.NoError(t, err)
		assert.Contains(t, w.replay(call), "412 Precondition Failed")
		assert.Equal(t, 1, w.balance())
		assert.Zero(t, w.value("SELECT count(*) FROM spent_approvals"))
	})
}
