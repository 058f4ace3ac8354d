package bot

import (
	"errors"
	"slices"
	"strings"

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

// channelGone reports whether the bot can no longer write to a conversation at all.
func channelGone(err error) bool {
	return hasCode(err, "channel_not_found", "not_in_channel", "is_archived", "is_inactive")
}

// permanentCodes are the other errors that Slack would give again, however long we waited.
var permanentCodes = []string{
	// What was named is not there.
	"message_not_found", "thread_not_found", "invalid_thread_ts", "file_not_found", "file_deleted", "no_such_subteam",
	"user_not_found", "users_not_found", "user_not_visible", "user_disabled", "user_not_in_channel", "bot_not_found",
	// The app may not do it.
	"missing_scope", "no_permission", "access_denied", "not_authorized", "not_visible", "team_access_not_granted",
	"enterprise_is_restricted", "plan_upgrade_required", "paid_only", "paid_teams_only", "feature_disabled", "not_enabled",
	"cant_update_message", "edit_window_closed", "cannot_reply_to_message", "cannot_dm_bot", "messages_tab_disabled",
	"slack_connect_file_link_sharing_blocked", "channel_type_not_supported", "method_not_supported_for_channel_type",
	"file_uploads_disabled", "file_uploads_except_images_disabled", "file_upload_size_restricted", "file_type_not_allowed", "storage_limit_reached",
	"unknown_method", "method_deprecated", "deprecated_endpoint",
	// The call itself is wrong.
	"invalid_arguments", "invalid_blocks", "invalid_blocks_format", "block_mismatch", "no_text",
	"invalid_metadata_format", "invalid_metadata_schema", "metadata_too_large", "msg_too_long", "msg_blocks_too_long", "view_too_large",
	"already_reacted", "no_reaction", "too_many_reactions", "invalid_trigger_id", "expired_trigger_id", "exchanged_trigger_id",
}

// permanent reports whether Slack certainly did nothing and would say the same again.
// An error that is not listed may pass, and so may a bad token, which an admin can replace.
func permanent(err error) bool {
	return channelGone(err) || hasCode(err, permanentCodes...) || strings.HasPrefix(errorCode(err), "restricted_action")
}
