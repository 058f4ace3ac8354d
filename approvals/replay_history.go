package approvals

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const historyBuffer = 64 << 10

// An openHistory is an open request with all that a review of it reads.
type openHistory struct {
	Request     record             `json:"request"`
	Steps       []*record          `json:"steps,omitempty"`
	Definitions []frozenDefinition `json:"definitions"`
}

// WriteHistory writes what [Service.Replay] reads, in a form that may change with any release.
// It checks the log's chain as it goes.
func WriteHistory(ctx context.Context, s *store.Store, w io.Writer) error {
	// There are three sections, with a JSON value on each line and an empty line at the end.
	out := bufio.NewWriterSize(w, historyBuffer)
	for _, section := range []func(context.Context, *store.Store, *bufio.Writer) error{writePeople, writeLog, writeOpenRequests} {
		if err := section(ctx, s, out); err != nil {
			return err
		}
		if err := out.WriteByte('\n'); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeJSONLine[T any](out *bufio.Writer, value T) error {
	return cmp.Or(json.MarshalWrite(out, value), out.WriteByte('\n'))
}

func writePeople(ctx context.Context, s *store.Store, out *bufio.Writer) error {
	var people identity.Snapshot
	if err := s.View(ctx, func(tx *store.Tx) error { people.Read(tx); return nil }); err != nil {
		return err
	}
	return writeJSONLine(out, people)
}

func writeLog(ctx context.Context, s *store.Store, out *bufio.Writer) error {
	return s.ReadLog(ctx, func(entry store.LogEntry) error {
		_, err := out.Write(entry.Data)
		return cmp.Or(err, out.WriteByte('\n'))
	})
}

func writeOpenRequests(ctx context.Context, s *store.Store, out *bufio.Writer) error {
	return openRequests.Pages(ctx, s, "", func(page []openRequest) error {
		for _, o := range page {
			var open openHistory
			err := s.View(ctx, func(tx *store.Tx) error { open = readOpenHistory(tx, o.Request); return nil })
			if err == nil && open.Request.ID != "" {
				err = writeJSONLine(out, open)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func readOpenHistory(tx *store.Tx, id string) openHistory {
	r, _ := requests.Get(tx, id)
	r = r.withSteps(tx)
	open := openHistory{Request: r, Steps: r.steps}
	var versions []string
	for _, part := range r.parts() {
		versions = union(versions, []string{cmp.Or(part.ProposedUnder, part.PolicyVersion)})
	}
	for _, version := range versions {
		if d, found := definitions.Get(tx, version); found {
			open.Definitions = append(open.Definitions, d)
		}
	}
	return open
}

type historyReader struct{ lines *bufio.Reader }

// section passes fn each line of the next section.
func (h historyReader) section(fn func(line []byte) error) error {
	for {
		line, err := h.lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil || len(line) == 1 {
			return err
		}
		if err := fn(line); err != nil {
			return err
		}
	}
}

func (h historyReader) copyPeople(ctx context.Context, to *store.Store) error {
	return h.section(func(line []byte) error {
		var people identity.Snapshot
		if err := json.Unmarshal(line, &people); err != nil {
			return err
		}
		return people.Write(ctx, to)
	})
}
