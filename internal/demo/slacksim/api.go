package slacksim

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strconv"
	"time"
)

// reply is a method's JSON answer: a struct that embeds status.
type reply any

type status struct {
	OK bool `json:"ok"`
}

var success = status{OK: true}

type method struct {
	scope    string // empty if none is needed, or if it depends on the channel
	appLevel bool   // takes the app token instead of the bot's
	run      func(*Sim, Call) (reply, error)
}

var methods = map[string]method{
	"agents.sessions.setStatus":    {run: (*Sim).setAgentStatus, scope: "chat:write"},
	"apps.connections.open":        {run: (*Sim).connectionsOpen, appLevel: true},
	"assistant.threads.setStatus":  {run: (*Sim).setStatus, scope: "chat:write"},
	"auth.test":                    {run: (*Sim).authTest},
	"bots.info":                    {run: (*Sim).botsInfo, scope: "users:read"},
	"chat.postEphemeral":           {run: (*Sim).postEphemeral, scope: "chat:write"},
	"chat.postMessage":             {run: (*Sim).postMessage, scope: "chat:write"},
	"chat.update":                  {run: (*Sim).updateMessage, scope: "chat:write"},
	"conversations.history":        {run: (*Sim).conversationsHistory},
	"conversations.info":           {run: (*Sim).conversationsInfo},
	"conversations.members":        {run: (*Sim).conversationsMembers},
	"conversations.open":           {run: (*Sim).conversationsOpen},
	"conversations.replies":        {run: (*Sim).conversationsReplies},
	"files.completeUploadExternal": {run: (*Sim).completeUpload, scope: "files:write"},
	"files.getUploadURLExternal":   {run: (*Sim).getUploadURL, scope: "files:write"},
	"files.info":                   {run: (*Sim).filesInfo, scope: "files:read"},
	"reactions.add":                {run: (*Sim).reactionsAdd, scope: "reactions:write"},
	"reactions.remove":             {run: (*Sim).reactionsRemove, scope: "reactions:write"},
	"usergroups.list":              {run: (*Sim).listGroups, scope: "usergroups:read"},
	"usergroups.users.list":        {run: (*Sim).groupMembers, scope: "usergroups:read"},
	"users.conversations":          {run: (*Sim).usersConversations},
	"users.info":                   {run: (*Sim).usersInfo, scope: "users:read"},
	"users.lookupByEmail":          {run: (*Sim).lookupByEmail, scope: "users:read.email"},
	"views.open":                   {run: (*Sim).viewsOpen},
	"views.push":                   {run: (*Sim).viewsPush},
	"views.update":                 {run: (*Sim).viewsUpdate},
	"views.publish":                {run: (*Sim).viewsPublish},
}

// apiError is a failure as Slack reports it: usually HTTP 200 with a code.
type apiError struct {
	code       string
	detail     string // set when the request itself was malformed
	needed     string
	status     int
	retryAfter time.Duration
}

func (e *apiError) Error() string { return e.code }

// refused is the failure of a well-formed call, given the state of the workspace.
func refused(code string) error { return &apiError{code: code} }

// malformed is the failure of a call that is a bug in the caller.
func malformed(code, detail string) error { return &apiError{code: code, detail: detail} }

func rateLimited(wait time.Duration) error {
	return &apiError{code: "ratelimited", status: http.StatusTooManyRequests, retryAfter: wait}
}

func (s *Sim) serveMethod(w http.ResponseWriter, r *http.Request) {
	s.serveCall(w, r, r.PathValue("method"), s.run)
}

func (s *Sim) serveCall(w http.ResponseWriter, r *http.Request, method string, run func(Call) (reply, error)) {
	var answer reply
	call, err := readCall(w, r, method)
	fault := s.calls.begin(call)
	if err == nil {
		answer, err = s.runWithFault(r.Context(), fault, func() (reply, error) { return run(call) })
	}
	time.Sleep(s.cfg.Latency)
	if call.token == s.cfg.BotToken {
		w.Header().Set("X-OAuth-Scopes", s.scopes)
	}
	if err != nil {
		s.writeError(w, call.Method, err)
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

func (s *Sim) run(call Call) (reply, error) {
	m, known := methods[call.Method]
	switch {
	case !known:
		return nil, malformed("unknown_method", "no such method is simulated")
	case call.token == "":
		return nil, refused("not_authed")
	case call.token != s.cfg.BotToken && call.token != s.cfg.AppToken:
		return nil, refused("invalid_auth")
	case m.appLevel != (call.token == s.cfg.AppToken):
		return nil, refused("not_allowed_token_type")
	}
	if err := s.need(m.scope); err != nil {
		return nil, err
	}
	if err := s.calls.limit(call.Method, s.cfg); err != nil {
		return nil, err
	}
	s.setOrigin("http://" + call.host)
	return m.run(s, call)
}

func (s *Sim) writeError(w http.ResponseWriter, method string, err error) {
	failure, ok := errors.AsType[*apiError](err)
	if !ok {
		failure = &apiError{code: "service_unavailable", status: http.StatusServiceUnavailable}
	}
	var body struct {
		status
		Error    string `json:"error"`
		Needed   string `json:"needed,omitempty"`
		Provided string `json:"provided,omitempty"`
		Metadata struct {
			Messages []string `json:"messages"`
		} `json:"response_metadata,omitzero"`
	}
	body.Error = failure.code
	if failure.needed != "" {
		body.Needed, body.Provided = failure.needed, s.scopes
	}
	if failure.detail != "" {
		body.Metadata.Messages = []string{"[ERROR] " + failure.detail}
		s.calls.reject(Rejection{Method: method, Error: failure.code, Detail: failure.detail})
	}
	if failure.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(failure.retryAfter.Seconds()))))
	}
	writeJSON(w, cmp.Or(failure.status, http.StatusOK), body)
}

func writeJSON(w http.ResponseWriter, code int, body reply) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(code)
	data, _ := encode(body) // its raw parts were parsed on their way in
	_, _ = w.Write(data)    // fails only if the caller has gone
}
