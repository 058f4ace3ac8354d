package audit

// Events are all that any version has recorded, so that a filter can tell a misspelt
// name from something that never happened. The test rig holds every log to this list.
var Events = []string{
	"policy", "proposed", "allowed", "proposal_refused", "decision", "decision_refused", "reminded", "escalated", "held",
	"released", "running", "repeated", "not_sent", "applied", "denied", "cancelled", "expired", "undeliverable", "refused",
	"stale", "failed", "unknown", "outcome_disputed", "grant_given", "grant_ended", "paused", "resumed", "order_refused",
	"session_opened", "session_ended", "triggered", "trigger_refused", "transcript_deleted", "thread_opened", "redeemed",
	"token_created", "token_revoked", "message_refused", "control", "account_pinned", "account_deactivated",
	"account_reactivated", "account_demoted", "account_promoted", "group_changed", "signed_in", "signed_out",
	"signed_out_everywhere", "sign_in_pinned", "sign_in_refused", "sign_in_reset", "address_changed", "account_linked",
	"link_refused", "account_unlinked", "provider_groups_changed", "provider_groups_lapsed", "stepped_up",
	"step_up_refused", "keys_created", "keys_rotated", "keys_revoked", "restored", "recovered",
}
