package slacksim

import (
	"cmp"
	"encoding/base64"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

type nextPage struct {
	Cursor string `json:"next_cursor"`
}

type historyReply struct {
	status
	Messages []wireMessage `json:"messages"`
	HasMore  bool          `json:"has_more"`
	Next     nextPage      `json:"response_metadata,omitzero"`
}

// paging is the page that a call asks for.
type paging struct {
	size   int
	cursor int64 // where the page starts; zero on the first
}

func (s *Sim) readPaging(call Call) (paging, error) {
	p := paging{size: s.cfg.PageSize}
	limit, err := strconv.Atoi(cmp.Or(call.Params.Get("limit"), "0"))
	if err != nil || limit < 0 {
		return p, malformed("invalid_limit", "limit is not a count")
	}
	if limit > 0 {
		p.size = min(p.size, limit)
	}
	if cursor := call.Params.Get("cursor"); cursor != "" {
		decoded, decodeErr := base64.StdEncoding.DecodeString(cursor)
		p.cursor, err = strconv.ParseInt(strings.TrimPrefix(string(decoded), "next:"), 10, 64)
		if decodeErr != nil || err != nil || p.cursor <= 0 {
			return p, malformed("invalid_cursor", "not a cursor that was handed out")
		}
	}
	return p, nil
}

func cursorAt(position int64) nextPage {
	return nextPage{base64.StdEncoding.EncodeToString([]byte("next:" + strconv.FormatInt(position, 10)))}
}

// pageOf pages a list by position.
func pageOf[T any](items []T, p paging) ([]T, nextPage) {
	rest := items[min(p.cursor, int64(len(items))):]
	if len(rest) <= p.size {
		return rest, nextPage{}
	}
	return rest[:p.size], cursorAt(p.cursor + int64(p.size))
}

// window is a read of messages: a page of the closed range first to last.
type window struct {
	paging
	first, last int64
	metadata    bool
}

func (s *Sim) readWindow(call Call) (window, error) {
	w := window{last: math.MaxInt64, metadata: call.flag("include_all_metadata")}
	margin := int64(1)
	if call.flag("inclusive") {
		margin = 0
	}
	if oldest := call.Params.Get("oldest"); oldest != "" {
		micros, ok := parseTS(oldest)
		if !ok {
			return w, malformed("invalid_ts_oldest", oldest)
		}
		w.first = micros + margin
	}
	if latest := call.Params.Get("latest"); latest != "" {
		micros, ok := parseTS(latest)
		if !ok {
			return w, malformed("invalid_ts_latest", latest)
		}
		w.last = micros - margin
	}
	var err error
	w.paging, err = s.readPaging(call)
	return w, err
}

func parseTS(ts string) (micros int64, ok bool) {
	seconds, fraction, _ := strings.Cut(ts, ".")
	n, err := strconv.ParseUint(seconds+(fraction + "000000")[:6], 10, 62)
	return int64(n), err == nil && len(fraction) <= 6
}

func between(records []*record, first, last int64) []*record {
	records = records[sort.Search(len(records), func(i int) bool { return records[i].micros >= first }):]
	return records[:sort.Search(len(records), func(i int) bool { return records[i].micros > last })]
}

func (s *Sim) readableRoom(id string) (*room, error) {
	r, err := s.joinedRoom(id)
	if err != nil {
		return nil, err
	}
	return r, s.need(r.Kind.scope("history"))
}

func (s *Sim) conversationsHistory(call Call) (reply, error) {
	w, err := s.readWindow(call)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.readableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	found := between(r.top, w.first, min(w.last, cmp.Or(w.cursor, w.last)))
	var next nextPage
	if left := len(found) - w.size; left > 0 {
		found, next = found[left:], cursorAt(found[left-1].micros)
	}
	page := s.historyPage(found, next, w)
	slices.Reverse(page.Messages)
	return page, nil
}

func (s *Sim) conversationsReplies(call Call) (reply, error) {
	w, err := s.readWindow(call)
	if err := cmp.Or(err, call.require("ts")); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.readableRoom(call.Channel)
	if err != nil {
		return nil, err
	}
	root, ok := r.messages[call.Params.Get("ts")]
	if !ok {
		return nil, refused("thread_not_found")
	}
	found := between(r.thread(root.TS).replies, max(w.first, w.cursor), w.last)
	var next nextPage
	if len(found) > w.size {
		found, next = found[:w.size], cursorAt(found[w.size].micros)
	}
	// The root leads every page, whatever range was asked for.
	return s.historyPage(append([]*record{root}, found...), next, w), nil
}

func (s *Sim) historyPage(records []*record, next nextPage, w window) historyReply {
	page := historyReply{status: success, Messages: []wireMessage{}, HasMore: next.Cursor != "", Next: next}
	for _, rec := range records {
		m := s.wireMessage(rec.Message)
		if !w.metadata {
			m.Metadata.Payload = nil
		}
		page.Messages = append(page.Messages, m)
	}
	return page
}
