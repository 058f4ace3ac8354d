package bot

import (
	"context"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/identity"
)

var errPrivacyUnknown = errors.New("the app may not read this conversation's details")

// members asks Slack afresh, since labelled data is about to be shown to them.
func (ds *directorySync) members(ctx context.Context, channel string) (members []identity.Account, isPrivate bool, err error) {
	switch p, err := ds.w.privacyOf(ctx, channel); {
	case err != nil, p == public:
		return nil, false, err
	case p == privacyUnknown:
		return nil, false, errPrivacyUnknown
	}
	members, err = ds.w.members(ctx, channel, ordinary)
	return slices.DeleteFunc(members, func(a identity.Account) bool { return string(a) == ds.w.self }), true, err
}
