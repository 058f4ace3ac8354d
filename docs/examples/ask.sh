#!/bin/sh
# Propose an action and wait for its outcome, through restarts of the server.
#
#   COUNTERSIGN_URL=… COUNTERSIGN_TOKEN=… ask.sh KEY ACTION ARGUMENTS_AS_JSON
#
# KEY names this attempt, such as a build's ID: running it again finds the same request.
# It prints the result, or the signed approval for an action with no back end.
set -eu
[ $# = 3 ] || { echo "usage: ask.sh KEY ACTION ARGUMENTS_AS_JSON" >&2 && exit 2; }

call() {
	path=$1 && shift
	# The token goes on standard input, out of the list of processes.
	printf 'Authorization: Bearer %s\n' "$COUNTERSIGN_TOKEN" | curl -sS -H @- "$@" "$COUNTERSIGN_URL/v1$path"
}

# These calls are safe to repeat, so try until the server gives a real answer.
insist() {
	for _ in $(seq 300); do
		answer=$(call "$@") && code=$(printf %s "$answer" | jq -r '.error.code // "ok"') || code=unavailable
		case $code in
		ok) return ;;
		unavailable | rate_limited | '') sleep 1 ;;
		*) break ;;
		esac
	done
	fail
}

field() { printf %s "$answer" | jq -er "$1"; }
fail() { printf '%s\n' "$answer" >&2 && exit 1; }

insist /requests -H "Idempotency-Key: $1" -H 'Content-Type: application/json' \
	-d "$(printf '{"action": "%s", "arguments": %s}' "$2" "$3")"
id=$(field .id)
while field .waiting >/dev/null; do insist "/requests/$id/wait"; done

if field .redeemable >/dev/null; then
	answer=$(call "/requests/$id/redeem" -X POST) # once only, so it is not repeated
	field '.approval_token // empty' || fail
elif [ "$(field .state)" = applied ]; then
	field '.result // {}'
else
	fail
fi
