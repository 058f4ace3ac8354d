package slacksim

import (
	"slices"
	"time"
)

// callsPerMinute is the least that Slack promises for each method's tier. Posts are counted
// by channel instead: see [Config.PostInterval].
var callsPerMinute = map[string]int{
	"usergroups.list": 20, "usergroups.users.list": 20, "reactions.remove": 20,
	"chat.update": 50, "conversations.history": 50, "conversations.info": 50, "conversations.open": 50,
	"conversations.replies": 50, "users.conversations": 50, "users.lookupByEmail": 50, "bots.info": 50, "reactions.add": 50,
	"chat.postEphemeral": 100, "conversations.members": 100, "files.info": 100, "users.info": 100, "views.open": 100,
	"views.push": 100, "views.update": 100, "views.publish": 100, "files.getUploadURLExternal": 100, "files.completeUploadExternal": 100,
}

// limit counts a call towards its method's rate limit, or refuses it.
func (l *callLog) limit(method string, cfg Config) error {
	most, limited := callsPerMinute[method]
	if !cfg.RateLimits || !limited {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recent == nil {
		l.recent = map[string][]time.Time{}
	}
	now := cfg.Now()
	recent := slices.DeleteFunc(l.recent[method], func(at time.Time) bool { return now.Sub(at) >= time.Minute })
	if l.recent[method] = recent; len(recent) >= most {
		return rateLimited(recent[0].Add(time.Minute).Sub(now))
	}
	l.recent[method] = append(recent, now)
	return nil
}
