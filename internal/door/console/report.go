package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/countersign-dev/countersign/internal/audit/report"
)

// maxApprovers is how many the page names.
const maxApprovers = 20

type reportPage struct {
	frame
	plots
	report.Report
	Periods []reportPeriod
	Period  string
	// Counting is set while the log has not been read to its end.
	Counting      bool
	MoreApprovers int
}

func (v *visit) report() error {
	page := reportPage{frame: v.frame("Report", "report"), Periods: reportPeriods, Period: cmp.Or(v.r.URL.Query().Get("period"), "30d")}
	period := slices.IndexFunc(reportPeriods, func(p reportPeriod) bool { return p.Name == page.Period })
	if period < 0 {
		return badInput("The period must be 7d, 30d, 90d or all.")
	}
	counted, done, err := v.reports.advance(v.ctx, v.cfg.Store, period)
	if err != nil {
		if v.ctx.Err() == nil {
			v.cfg.Logger.Error("cannot count the audit log for the report", "error", err)
		}
		return problem{
			Status: http.StatusServiceUnavailable, Title: "The report could not be made", Link: link{"Try again", Root + "report"},
			Text: "The log could not be read to its end, or its chain is broken. If this happens again, ask someone with access to the server to run countersign audit verify.",
		}
	}
	if page.Report, page.Counting = counted, !done; page.Counting {
		v.w.Header().Set("Refresh", "1")
		return show(v, http.StatusAccepted, "report", page)
	}
	if len(page.Approvers) > maxApprovers {
		page.Approvers, page.MoreApprovers = page.Approvers[:maxApprovers], len(page.Approvers)-maxApprovers
	}
	return show(v, http.StatusOK, "report", page)
}
