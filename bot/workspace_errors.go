package bot

import (
	"errors"
	"slices"

	"github.com/slack-go/slack"
)

// errorCode returns the code with which Slack answered `ok: false`, if it did.
func errorCode(err error) string {
	if refusal, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return refusal.Err
	}
	return ""
}

func hasCode(err error, codes ...string) bool { return slices.Contains(codes, errorCode(err)) }

func badToken(err error) bool {
	return hasCode(err, "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type")
}

// permanent reports whether Slack certainly did nothing and would say the same
// again. A bad token is not: an admin can replace it, and what waits should go then.
func permanent(err error) bool {
	return errorCode(err) != "" && !badToken(err) &&
		!hasCode(err, "internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited") &&
		!hasCode(err, "team_added_to_org", "org_login_required") // a move to Enterprise Grid
}
