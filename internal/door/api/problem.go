package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/session"
)

func problem(status int, code, format string, args ...any) *wire.Problem {
	return &wire.Problem{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func badParameter(format string, args ...any) error {
	return problem(http.StatusBadRequest, "invalid_parameter", format, args...)
}

// errNoRequest is also the answer about a request that is somebody else's.
var errNoRequest = problem(http.StatusNotFound, string(approvals.NoSuchRequest), "There is no request with that ID that this token may see.")

var tokenCodes = map[error]string{
	credential.ErrUnknown: "invalid_token", credential.ErrExpired: "token_expired",
	credential.ErrRevoked: "token_revoked", credential.ErrVoid: "token_revoked", credential.ErrReassigned: "token_reassigned",
}

var causeStatus = map[session.Cause]int{
	session.NoSuchAction: http.StatusUnprocessableEntity, session.BadArguments: http.StatusUnprocessableEntity,
	session.KeyReused: http.StatusUnprocessableEntity, session.NeedsPerson: http.StatusConflict,
	session.TooManyConversations: http.StatusTooManyRequests,
}

// refusalStatus is 403 for who is asking, 422 for what they sent, and 409 for the request's state.
func refusalStatus(f approvals.Refusal) int {
	switch f {
	case approvals.UnknownPerson, approvals.Deactivated, approvals.NotAPerson, approvals.NotRequester,
		approvals.OwnRequest, approvals.LacksRole, approvals.SignInRequired, approvals.NotReader:
		return http.StatusForbidden
	case approvals.NoSuchRequest:
		return http.StatusNotFound
	case approvals.Malformed, approvals.ReasonRequired, approvals.BadValues:
		return http.StatusUnprocessableEntity
	}
	return http.StatusConflict
}

// explain words an error for the caller. What it does not know goes to the log alone.
func (s *Server) explain(r *http.Request, err error) *wire.Problem {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p
	}
	if rebuff, ok := errors.AsType[*session.Rebuff](err); ok {
		return problem(cmp.Or(causeStatus[rebuff.Cause], http.StatusForbidden), string(rebuff.Cause), "%s", rebuff.Reason)
	}
	for known, code := range tokenCodes {
		if errors.Is(err, known) {
			return problem(http.StatusUnauthorized, code, "Refused: %v.", known)
		}
	}
	if r.Context().Err() == nil {
		s.cfg.Logger.Error("cannot answer an API call", "route", r.Pattern, "error", err)
	}
	return problem(http.StatusServiceUnavailable, "unavailable", "The server could not finish this, and it may or may not have been recorded. Make the same call again.")
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	p := s.explain(r, err)
	switch {
	case p.Status == http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="countersign"`)
	case p.Status == http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case p.RetryAfter > 0:
		w.Header().Set("Retry-After", strconv.Itoa(p.RetryAfter))
	case p.Code == string(session.TooManyConversations):
		w.Header().Set("Retry-After", "600")
	}
	_ = reply(w, p.Status, wire.Failure{Error: p}) // a Failure always encodes
}

func reply[T any](w http.ResponseWriter, status int, body T) error {
	data, err := encode(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // the caller may have gone
	return nil
}

func encode[T any](body T) ([]byte, error) {
	return json.Marshal(body, jsontext.AllowInvalidUTF8(true))
}
