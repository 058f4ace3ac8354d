package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/audit/report"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func BenchmarkReport(b *testing.B) {
	for b.Loop() {
		h := newAuditHistory(b, *auditRecords)
		var figures table
		checkReport(b, h, h.timeCommand(b, &figures, "report", "--json"))
		measureReportPage(b, h, &figures)
		fmt.Print(&figures)
	}
}

func checkReport(t testing.TB, h *auditHistory, printed []byte) {
	var r report.Report
	require.NoError(t, json.Unmarshal(printed, &r))
	assert.EqualValues(t, h.records, r.Records)
	assert.Equal(t, report.Outcomes{
		Approved: h.events["decision"] - h.events["denied"], Denied: h.events["denied"], Expired: h.events["expired"],
	}, r.Total.Outcomes)
	assert.Equal(t, h.events["allowed"], r.Total.Allowed)
}

// measureReportPage reloads the console's page until it has the report, and then once more.
func measureReportPage(t testing.TB, h *auditHistory, figures *table) {
	console := h.WithConsole(false)
	h.Start()
	admin := console.SignIn(rig.As("lead1"))
	var loads samples
	load := func() rig.Page {
		start := time.Now()
		defer func() { loads = append(loads, time.Since(start)) }()
		return admin.Get("report?period=all")
	}
	for load().Header.Get("Refresh") != "" {
		require.Less(t, len(loads), 100)
	}
	figures.figure("The console's page: loads until the first report, and the slowest", fmt.Sprintf("%d, %s", len(loads), ms(loads.percentile(100))))
	assert.Contains(t, load().Text(), fmt.Sprint(h.events["proposed"], " cards"))
	figures.figure("The load after that", ms(loads[len(loads)-1]))
}
