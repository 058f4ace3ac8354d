package chat

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
)

// The providers' libraries copy a value at each level of their JSON, which for a large file
// is more than the server's memory allows. So a [Model] writes a placeholder for each file,
// and the [Transport] sends the file in its place.

type filesKey struct{}

// withFiles returns the context for the calls that send a request.
func withFiles(ctx context.Context, request Request) context.Context {
	var files []File
	for _, m := range request.Messages {
		files = append(files, m.Files...)
	}
	return context.WithValue(ctx, filesKey{}, files)
}

// insertFiles replaces the placeholders in a request's body.
func insertFiles(request *http.Request) error {
	files, _ := request.Context().Value(filesKey{}).([]File)
	if len(files) == 0 {
		return nil
	}
	rest, err := io.ReadAll(request.Body)
	if err = errors.Join(err, request.Body.Close()); err != nil {
		return err
	}
	var parts [][]byte
	for _, f := range files {
		before, after, found := bytes.Cut(rest, []byte(f.placeholder))
		if !found {
			return errors.New("the request has no place for one of its files")
		}
		parts, rest = append(parts, before, f.encoded), after
	}
	parts = append(parts, rest)

	request.ContentLength = 0
	for _, part := range parts {
		request.ContentLength += int64(len(part))
	}
	request.GetBody = func() (io.ReadCloser, error) {
		readers := make([]io.Reader, len(parts))
		for i, part := range parts {
			readers[i] = bytes.NewReader(part)
		}
		return io.NopCloser(io.MultiReader(readers...)), nil
	}
	request.Body, err = request.GetBody()
	return err
}
