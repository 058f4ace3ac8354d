//go:build integration

package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// seesWhole waits until all of an element is on screen and uncovered, with no scrolling.
func (v *visitor) seesWhole(selector string, texts ...string) {
	v.t.Helper()
	await[bool](v, `(e) => {
		const box = e.getBoundingClientRect();
		return [[box.left + 6, box.top + 3], [box.right - 6, box.bottom - 3]].every(([x, y]) => e.contains(document.elementFromPoint(x, y)));
	}`, selector, texts...)
}

func (v *visitor) resize(width, height int64) {
	v.t.Helper()
	v.do(chromedp.EmulateViewport(width, height))
	await[bool](v, fmt.Sprintf("() => innerWidth === %d", width), "body")
}

const watchedRow = `#coach [data-row="TKT-4"]`

func TestDemoPageLeadsThroughAFirstApprovalAtAnyWidth(t *testing.T) {
	v := visitDemo(t)
	screens := []struct {
		name          string
		width, height int64
		tour          string
		from, to      string
	}{
		{"phone", 390, 720, "#show-tour", "low", "medium"},
		{"tablet", 1024, 768, "#guide-name", "medium", "low"},
		{"desktop", 1440, 900, "#guide-name", "low", "medium"},
	}
	for _, screen := range screens {
		v.resize(screen.width, screen.height)
		v.seesWhole("#welcome h3", "Countersign")
		v.seesWhole("#pitch", "AI agent in Slack without trusting it.", "can only propose")
		v.seesWhole("#welcome .aside", "stands in for a model")
		v.seesWhole("#start")
		v.seesWhole(screen.tour, "our")
		v.screenshot("first-" + screen.name)
	}
	for _, screen := range screens {
		v.resize(screen.width, screen.height)
		v.click("#start")
		v.seesWhole("#coach-title", "You are lead1. Press Approve.")
		v.seesWhole(watchedRow, screen.from)
		v.seesNo(watchedRow + " [data-changed]")
		v.seesWhole(pageCard+" h3", "TKT-4")
		v.seesWhole(pageCard + ` [data-button="Approve"]`)
		v.screenshot("first-card-" + screen.name)
		v.press("Approve")
		v.seesWhole("#coach-title", "the row has changed")
		v.seesWhole(watchedRow+" [data-changed]", screen.to)
		v.sees(pageAgent, "applied")
		v.screenshot("first-done-" + screen.name)
		v.click("#thread-close")
		v.sees("body:has(#coach[hidden])")
	}

	v.resize(390, 720)
	v.click("#start")
	v.seesWhole("#coach-title", "Press Approve")
	v.press("Deny")
	v.seesWhole("#coach-title", "Nothing was changed")
	v.seesWhole(watchedRow, "medium")
	v.click("#coach-next")
	v.seesWhole(`[data-suggestion="0"]`)
	v.screenshot("tour-phone")
}

func TestDemoPageKeepsTheTourInViewOnAPhone(t *testing.T) {
	v := visitDemo(t)
	v.resize(390, 720)
	v.write("#composer-text", "hello")
	v.send("#composer")
	v.sees("#toast", "only if it mentions")
	v.write("#reply-text", "@countersign can you help me?")
	v.send("#reply")
	v.sees(pageAgent, "I stand in for a model")
	v.seesWhole(pageAgent + " pre")
	v.screenshot("example-phone")
	v.write("#reply-text", await[string](v, "(e) => e.innerText.trim()", pageAgent+" pre"))
	v.send("#reply")
	v.sees(pageAgent, "Box arrived crushed")

	v.click(`[data-tab="guide"]`)
	v.choose(1)
	v.seesWhole("#coach-text", "The agent only proposes")
	v.send("#composer")
	v.sees(pageCard, "TKT-1")
	v.click("#coach-next")
	v.is(rig.Lead1Alt)
	v.screenshot("step-phone")
	v.click("#coach-next")
	v.is(rig.Lead2)
	v.seesWhole(`#coach [data-row="TKT-1"]`, "low")
	v.press("Approve")
	v.seesWhole(`#coach [data-row="TKT-1"] [data-changed]`, "high")

	v.click("#coach-close")
	v.sees("body:has(#coach[hidden])")
	v.seesWhole("#tabs strong", "Countersign")
	assert.GreaterOrEqual(t, await[int](v, "(e) => e.offsetHeight", "#thread .scroll"), 511, "outside the tour, the messages have all their room")
}

// The tour's own steps about grants are in TestDemoPageShowsANightOnCall.
func TestDemoPageLetsAnEngineerUseAGrantButNotApproveThemselves(t *testing.T) {
	v := visitDemo(t)
	restartAs := func(account string) {
		v.actAs(account)
		v.write("#reply-text", "@countersign restart service=checkout")
		v.send("#reply")
	}
	v.choose(16)
	v.send("#composer")
	v.sees(pageCard, "Asked by monitoring")
	v.actAs(engineer2)
	v.press("Approve and grant")
	v.sees(pageAgent, "applied")

	restartAs(engineer1)
	v.sees(pageAgent, "Allowed by a grant from engineer2")
	restartAs(engineer2)
	v.sees(pageCard+`:has([data-button="Approve"])`, "Asked by engineer2")
	v.press("Approve")
	v.sees(pageWhisper, "nobody may decide their own request")
	v.click("#show-tables")
	v.sees(`[data-table="restarts"] [data-row="2"]`)
	v.seesNo(`[data-table="restarts"] [data-row="3"]`)
}
