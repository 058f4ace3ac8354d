//go:build integration

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A visitor has a page open in headless Chromium.
type visitor struct {
	t   *testing.T
	ctx context.Context
	// site starts the names of its screenshots.
	site string
}

func visitDemo(t *testing.T, args ...string) *visitor {
	t.Helper()
	d := startDemo(t, args...)
	v := openChromium(d.ctx, t, "demo")
	v.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate(d.url))
	v.sees("body[data-ready]")
	return v
}

// openChromium fails t on any error in the browser's console that has none of the expected texts.
func openChromium(ctx context.Context, t *testing.T, site string, expected ...string) *visitor {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	require.NoError(t, err, "install Chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(2*time.Minute),       // its first start reads much from the disk
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(release)
	ctx, closeTab := chromedp.NewContext(ctx)
	v := &visitor{t, ctx, site}

	console, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range console {
			if err != nil || slices.ContainsFunc(expected, func(text string) bool { return strings.Contains(m.Text, text) }) {
				continue
			}
			if m.Type == chromedp.ConsoleException || m.Type == chromedp.ConsoleError {
				t.Errorf("in the browser's console: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			v.screenshot("failed-" + t.Name())
		}
		closeTab()
		<-read
	})
	return v
}

func (v *visitor) do(steps ...chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	require.NoError(v.t, chromedp.Do(v.ctx, steps...))
}

// await polls a function of the last visible element that matches selector and shows
// all of texts, until it returns something.
func await[T any](v *visitor, function, selector string, texts ...string) T {
	v.t.Helper()
	script := `(selector, ...texts) => {
		const found = [...document.querySelectorAll(selector)].findLast((e) => e.checkVisibility() && texts.every((t) => e.innerText.includes(t)));
		return found && (` + function + `)(found);
	}`
	args := []any{selector}
	for _, text := range texts {
		args = append(args, text)
	}
	result, err := chromedp.Run(v.ctx, chromedp.PollFunction[T](script, chromedp.WithPollingArgs(args...), chromedp.WithPollingTimeout(30*time.Second)))
	require.NoError(v.t, err, "waiting for %s with %q", selector, texts)
	return result
}

func (v *visitor) sees(selector string, texts ...string) {
	v.t.Helper()
	await[bool](v, "() => true", selector, texts...)
}

func (v *visitor) seesNo(selector string) {
	v.t.Helper()
	count, err := chromedp.Run(v.ctx, chromedp.Evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", selector)))
	require.NoError(v.t, err)
	assert.Zero(v.t, count, selector)
}

// click uses the mouse, so it fails on anything that is covered.
func (v *visitor) click(selector string) {
	v.t.Helper()
	at := await[struct{ X, Y float64 }](v, `(e) => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect(), X = box.x + box.width / 2, Y = box.y + box.height / 2;
		return e.contains(document.elementFromPoint(X, Y)) && {X, Y};
	}`, selector)
	v.do(chromedp.MouseClickXY(at.X, at.Y))
}

func (v *visitor) write(selector, text string) {
	v.t.Helper()
	v.click(selector)
	v.do(chromedp.KeyEvent(text))
}

func (v *visitor) actAs(account string) {
	v.t.Helper()
	v.click(fmt.Sprintf("[data-account=%q]", account))
	v.is(account)
}

func (v *visitor) is(account string) {
	v.t.Helper()
	v.sees(fmt.Sprintf("body[data-as=%q]", account))
}

// choose picks the suggestion that the page shows under a number.
func (v *visitor) choose(number int) {
	v.t.Helper()
	v.click(fmt.Sprintf(`[data-suggestion="%d"]`, number-1))
}

// send sends the message that a suggestion has filled in.
func (v *visitor) send(box string) {
	v.t.Helper()
	await[string](v, "(e) => e.value", box+"-text")
	v.click(box + "-send")
}

// press presses a button on the newest card that has it.
func (v *visitor) press(label string) {
	v.t.Helper()
	button := fmt.Sprintf("[data-button=%q]", label)
	if menu := ".menu:has(" + button + ") summary"; await[string](v, "(e) => e.tagName", "#replies :is("+button+", "+menu+")") == "SUMMARY" {
		v.click("#replies " + menu)
	}
	v.click("#replies " + button)
}

// screenshot saves the window in the repository's out folder.
func (v *visitor) screenshot(name string) {
	v.t.Helper()
	v.save(name, chromedp.CaptureScreenshot())
}

// screenshotCard saves only the open thread's card, as wide as a phone shows it.
func (v *visitor) screenshotCard(name string, texts ...string) {
	v.t.Helper()
	v.sees(pageCard, texts...)
	v.resize(390, 1600) // tall, so that a later message cannot push the card out of view
	await[bool](v, `(card) => (card.scrollIntoView({block: "center"}), true)`, pageCard, texts...)
	v.save(name, chromedp.Screenshot(chromedp.CSS(pageCard)))
	v.resize(1440, 900)
}

func (v *visitor) save(name string, capture chromedp.Action[[]byte]) {
	v.t.Helper()
	picture, err := chromedp.Run(v.ctx, capture)
	dir := filepath.Join("..", "..", "..", "out")
	if assert.NoError(v.t, err) && assert.NoError(v.t, os.MkdirAll(dir, 0o750)) {
		assert.NoError(v.t, os.WriteFile(filepath.Join(dir, v.site+"-"+name+".png"), picture, 0o600))
	}
}
