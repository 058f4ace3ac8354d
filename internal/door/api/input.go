package api

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/internal/spell"
)

const (
	maxBody = 512 << 10 // the most bytes of a call's body; more get a 413
	// maxTimeout is the longest wait, in seconds.
	maxTimeout = 300
)

var (
	idPattern           = regexp.MustCompile(`^[0-9A-Za-z]{1,26}$`)
	conversationPattern = regexp.MustCompile(`^[A-Za-z0-9._:/@#=+-]{1,128}$`)
)

// ref returns an ID or the tail of one, or "" for what can be neither.
func ref(text string) string {
	if text = spell.ID(text); !idPattern.MatchString(text) {
		return ""
	}
	return strings.ToUpper(text)
}

func (c *call) ref() string { return ref(c.r.PathValue("id")) }

func conversationNamed(name string) (string, error) {
	if name == "" {
		return "default", nil
	} else if !conversationPattern.MatchString(name) {
		return "", problem(http.StatusUnprocessableEntity, "invalid_conversation", "A conversation's name is 1 to 128 letters, digits or any of . _ : / @ # = + -")
	}
	return name, nil
}

func (c *call) number(name string, fallback, least, most int) (int, error) {
	if !c.query.Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.query.Get(name))
	if err != nil || n < least || n > most {
		return 0, badParameter("%s must be a whole number from %d to %d.", name, least, most)
	}
	return n, nil
}

// deadline counts timeout from the start of the call.
func (c *call) deadline(fallback int) (time.Time, error) {
	seconds, err := c.number("timeout", fallback, 0, maxTimeout)
	return c.began.Add(time.Duration(seconds) * time.Second), err
}

func (c *call) rawBody() ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, problem(http.StatusRequestEntityTooLarge, "body_too_large", "The body is over %d KiB.", maxBody>>10)
	} else if err != nil {
		return nil, problem(http.StatusBadRequest, "invalid_body", "The body did not arrive whole.")
	}
	return data, c.hold.Grow(c.r.Context(), "token "+c.token.ID, memory.MessageSize(data))
}

// body refuses whatever could be read in two ways, or would be ignored.
func body[T any](c *call) (value T, err error) {
	if kind, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")); kind != "application/json" {
		return value, problem(http.StatusUnsupportedMediaType, "unsupported_media_type", "Send the body with Content-Type: application/json.")
	}
	data, err := c.rawBody()
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(data, &value, json.RejectUnknownMembers(true))
	switch misfit, wellFormed := errors.AsType[*json.SemanticError](err); {
	case err == nil:
		return value, nil
	case errors.Is(err, json.ErrUnknownName):
		return value, problem(http.StatusBadRequest, "invalid_body", "There is no field %.64q.", misfit.JSONPointer.LastToken())
	case wellFormed && misfit.JSONPointer == "":
		return value, problem(http.StatusBadRequest, "invalid_body", "The body must be a JSON object.")
	case wellFormed && misfit.Err == nil:
		return value, problem(http.StatusBadRequest, "invalid_body", "The field %.64q has the wrong type.", misfit.JSONPointer.LastToken())
	}
	return value, problem(http.StatusBadRequest, "invalid_body", "The body is not valid JSON: %.200s.", strings.TrimPrefix(err.Error(), "jsontext: "))
}
