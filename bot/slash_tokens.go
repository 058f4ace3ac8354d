package bot

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// maxListedTokens keeps the list within one answer.
const maxListedTokens = 50

func tokenSubcommands() []subcommand {
	lock := func(context.Context, invocation) ([]store.Lock, error) { return []store.Lock{credential.Lock}, nil }
	confirmAndLock := func(ctx context.Context, c invocation) ([]store.Lock, error) {
		return []store.Lock{credential.Lock}, c.confirm(ctx, c.account, nil)
	}
	return []subcommand{
		{verb: "token", usage: "[days] [name]", help: "a personal token, to decide by the API or the command line", confirmsSender: true, prepare: confirmAndLock, run: issueToken},
		{verb: "tokens", help: "your active tokens, and those of the agents that you own", run: listTokens},
		{verb: "revoke-token", usage: "ID", help: "revoke one of those tokens", prepare: lock, run: revokeToken},
	}
}

// issueToken puts the secret in the private answer, which is never stored or queued.
func issueToken(tx *store.Tx, c invocation) []render.Message {
	if c.tokensOn == nil || !c.tokensOn() {
		return render.Notice("The HTTP API is off, so a token would be of no use. An admin turns it on with api.http in the configuration.")
	}
	days, err := strconv.ParseUint(strings.TrimSuffix(c.subject, "d"), 10, 16)
	if c.subject != "" && (err != nil || days == 0) {
		return render.Notice("No token was made. Write the command like this: " + c.command + " token 7 laptop, for a token called laptop that lasts 7 days.")
	}
	order := credential.PersonalOrder{Account: c.account, Name: cmp.Or(c.text, "slack"), Life: time.Duration(days) * 24 * time.Hour, Route: slashRoute}
	issued, err := order.Issue(tx, c.directory(), c.store.NewID())
	if err != nil {
		return render.Notice(fmt.Sprintf("No token was made: %v.", err))
	}
	return []render.Message{render.Secret(fmt.Sprintf(
		"Here is your personal token, shown only this once. Whoever has it can approve as you until %s, so never give it to an agent. To revoke it: %s revoke-token %s",
		issued.Token.Expires.Format("2 Jan 2006 at 15:04 UTC"), c.command, issued.Token.ID), issued.Secret)}
}

func listTokens(tx *store.Tx, c invocation) []render.Message {
	var list []string
	for _, t := range credential.OwnedBy(tx, c.directory(), c.account) {
		if t.Status == credential.Active {
			list = append(list, fmt.Sprintf("%s: the %s token %s, until %s", t.ID, t.Kind, t.Name, t.Expires.Format("2 Jan 2006")))
		}
	}
	if more := len(list) - maxListedTokens; more > 0 {
		list = append(list[:maxListedTokens], fmt.Sprintf("There are %d older ones, which an admin can list.", more))
	}
	return render.Notice(cmp.Or(lines(list...), "You have no active token."))
}

func revokeToken(tx *store.Tx, c invocation) []render.Message {
	t, err := credential.RevokeOwnIn(tx, c.directory(), c.account, c.subject, slashRoute)
	if err != nil {
		return render.Notice(fmt.Sprintf("Nothing was revoked: %v that is yours.", err))
	}
	return render.Notice("Token " + t.ID + " is revoked.")
}
