package bot

import "context"

// named tries a channel that the configuration gives under key, and where cards will go.
func (d diagnosis) named(ctx context.Context, key, channel string) {
	invite := "Type `/invite @countersign` there, or correct the ID under " + key + "."
	subject := key + " " + channel
	switch info, err := d.w.describe(ctx, channel); {
	case hasCode(err, "channel_not_found"):
		d.fail(subject, "there is no such channel, or it is private and the bot is not in it", invite)
	case err != nil:
		d.unanswered(subject, err)
	case info.IsArchived:
		d.fail(subject, "#"+info.Name+" is archived", "Unarchive it, or take it out of "+key+".")
	case !info.IsMember:
		d.fail(subject, "the bot is not in #"+info.Name, invite)
	case info.IsExtShared:
		d.report(Finding{Subject: subject, Found: "#" + info.Name + " is shared with another organisation", Fix: "See that its members may read the cards that go there."})
	default:
		d.pass(subject, "the bot is in #"+info.Name)
	}
}
