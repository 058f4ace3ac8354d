package app

import (
	"net/http"

	"github.com/countersign-dev/countersign/approvals"
)

// serveKeys publishes the keys that verify approval tokens.
func (a *App) serveKeys(w http.ResponseWriter, r *http.Request) {
	keys, err := approvals.PublicKeys(r.Context(), a.store)
	if err != nil {
		http.Error(w, "the store is not available", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-cache") // a cache on the way would keep a revoked key alive
	_, _ = w.Write(keys)
}
