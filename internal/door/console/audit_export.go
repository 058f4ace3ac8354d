package console

import (
	"bufio"
	"cmp"
	"net/http"
	"time"

	"github.com/countersign-dev/countersign/internal/audit"
)

const (
	// heldBack is how much of a download waits, so that a small one that fails gets a page that says why.
	heldBack = 64 << 10 // bytes
	// stallLimit is how long a browser may take over each part of a download.
	stallLimit = 30 * time.Second
)

var contentTypes = map[audit.Format]string{audit.CSV: "text/csv; charset=utf-8", audit.JSONLines: "application/jsonl"}

// exportAudit sends every record that a search finds, just as `audit export` writes them.
func (v *visit) exportAudit() error {
	form := v.r.URL.Query()
	format := audit.Format(cmp.Or(form.Get("format"), string(audit.CSV)))
	query, err := readQuery(form)
	if err == nil {
		_, err = format.Prefix()
	}
	if err != nil {
		return badInput("Nothing was downloaded: " + err.Error() + ".")
	}
	filter, err := query.FollowPeople(v.ctx, v.cfg.Store, v.Directory)
	if err != nil {
		return err
	}
	// The name holds nothing that anyone typed.
	file := &download{w: v.w, kind: contentTypes[format], name: "countersign-audit-" + v.cfg.Store.Now().UTC().Format("20060102-150405") + "." + string(format)}
	file.setDeadline(time.Time{}) // reading a long log may take longer than a page is given
	out := bufio.NewWriterSize(file, heldBack)
	if err = audit.Export(v.ctx, v.cfg.Store, filter, format, out); err == nil {
		file.begin()
		err = out.Flush()
	}
	if err == nil {
		return nil
	}
	v.cfg.Logger.Error("a download of the audit log failed", "error", err)
	if file.begun {
		panic(http.ErrAbortHandler) // or the browser would keep half a file as if it were whole
	}
	return problem{
		Status: http.StatusServiceUnavailable, Title: "Nothing was downloaded", Link: link{"Back to the audit log", Root + "audit"},
		Text: "The log could not be read to its end, or its chain is broken. Try again. If it fails again, ask someone with access to the server to run countersign audit verify.",
	}
}

// A download sends its headers with its first bytes.
type download struct {
	w          http.ResponseWriter
	kind, name string
	begun      bool
}

func (d *download) begin() {
	if !d.begun {
		d.w.Header().Set("Content-Type", d.kind)
		d.w.Header().Set("Content-Disposition", `attachment; filename="`+d.name+`"`)
	}
	d.begun = true
}

func (d *download) Write(part []byte) (int, error) {
	d.begin()
	d.setDeadline(time.Now().Add(stallLimit))
	defer d.setDeadline(time.Time{})
	return d.w.Write(part)
}

func (d *download) setDeadline(t time.Time) {
	_ = http.NewResponseController(d.w).SetWriteDeadline(t) // if it fails, the server's own limit holds
}
