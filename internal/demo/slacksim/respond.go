package slacksim

import "net/http"

const (
	responsePath = "/api/-/respond/"
	maxResponses = 5
)

// serveResponseURL takes the bot's answer to a click or a command. Its calls are counted, and
// can be failed, under the method name "response_url".
func (s *Sim) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	s.serveCall(w, r, "response_url", func(call Call) (reply, error) {
		return success, s.respond(r.PathValue("trigger"), call)
	})
}

func (s *Sim) respond(trigger string, call Call) error {
	c, err := readContent(call)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pressed, ok := s.clicks[trigger]
	switch {
	case !ok || pressed.room == nil || s.cfg.Now().Sub(pressed.at) > responseLifetime:
		return &apiError{code: "expired_url", status: http.StatusNotFound}
	case pressed.responses >= maxResponses:
		return &apiError{code: "used_url", status: http.StatusNotFound}
	}
	pressed.responses++
	return s.showResponse(pressed, call, c)
}

// showResponse needs Sim.mu.
func (s *Sim) showResponse(pressed *click, call Call, c content) error {
	// Unless told not to, a response overwrites the message that was clicked.
	if rec, ok := pressed.room.messages[pressed.messageTS]; ok && !call.turnsOff("replace_original") {
		return s.rewrite(rec, c)
	}
	m := s.botMessage(c, call.ThreadTS)
	if call.Params.Get("response_type") != "in_channel" {
		s.whisper(pressed.room, pressed.user, m)
		return nil
	}
	rec, err := s.store(pressed.room, m)
	if err == nil {
		s.echoPost(rec)
	}
	return err
}
