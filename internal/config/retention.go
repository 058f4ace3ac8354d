package config

import "time"

// Retention says how long the store keeps what is over. Zero is for ever.
type Retention struct {
	Transcripts time.Duration
	Requests    time.Duration
}

func readRetention(n *node) Retention {
	n.object("transcripts", "requests")
	return Retention{Transcripts: readKeep(n.get("transcripts")), Requests: readKeep(n.get("requests"))}
}

// readKeep refuses 0, which could mean either never or at once, and anything short
// enough to be minutes written for months.
func readKeep(n *node) time.Duration {
	if !n.given() || n.text() == "forever" {
		return 0
	}
	keep := n.durationOrZero(0)
	if keep < day && !n.failed {
		n.fail("keep records for at least 1d (m is minutes), or write `forever`")
	}
	return keep
}
