//go:build integration

package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestTheReportInABrowser(t *testing.T) {
	h := newCardHistory(t)
	h.Edit("admins:", "auditors: [leads]\nadmins:") // for the most tabs
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	v := consoleVisitor{openChromium(ctx, t, "console", "responded with a status of 401"), h.Rig, h.Console}
	v.do(chromedp.Navigate(v.URL + "/console/"))
	v.Next(rig.As("lead1"))
	v.enter("Sign in", "Requests that you can decide now")
	v.enter("Report", "Requests proposed since", "29 cards", "always approved")
	v.look("report")
	v.enter("All", "29 cards")
}
