package render

// Secret is a notice with a secret of the server's own making, for a private answer. The
// secret stays out of the notification text.
func Secret(about, secret string) Message {
	about = spellLine(about)
	return notice(excerpt(about), entry{line(plain(about)), {kind: preformatted, runs: []run{plain(secret)}}})
}
