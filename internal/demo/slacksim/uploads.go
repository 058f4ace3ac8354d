package slacksim

import (
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"
)

const (
	uploadPath     = "/api/-/upload/"
	maxUploadBytes = 64 << 20
)

// A pendingUpload is a file that the bot has announced, and that nobody can see yet.
type pendingUpload struct {
	File
	length int
}

func (s *Sim) getUploadURL(call Call) (reply, error) {
	if err := call.require("filename", "length"); err != nil {
		return nil, err
	}
	length, err := strconv.Atoi(call.Params.Get("length"))
	if err != nil || length < 1 {
		return nil, malformed("invalid_arguments", "length must be a number of bytes above 0")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f := File{ID: s.newID("F"), Name: call.Params.Get("filename"), Mimetype: "text/plain"}
	if path.Ext(f.Name) == ".csv" {
		f.Mimetype = "text/csv"
	}
	s.uploads[f.ID] = &pendingUpload{f, length}
	return struct {
		status
		URL string `json:"upload_url"`
		ID  string `json:"file_id"`
	}{success, s.origin + uploadPath + f.ID, f.ID}, nil
}

// serveUpload takes the bytes as they are, or as a form's field "file".
func (s *Sim) serveUpload(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxUploadBytes)
	body := r.Body
	var err error
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		body, _, err = r.FormFile("file")
	}
	var content []byte
	if err == nil {
		defer body.Close()
		content, err = io.ReadAll(body)
	}
	s.mu.Lock()
	upload, known := s.uploads[r.PathValue("id")]
	taken := err == nil && known && len(content) == upload.length
	if taken {
		upload.Content = content
	}
	s.mu.Unlock()
	if !taken {
		http.Error(w, "the upload is not what was announced", http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, "OK - "+strconv.Itoa(len(content)))
}

// completeUpload works once for a file. Unlike Slack, it has shared the file when it answers.
func (s *Sim) completeUpload(call Call) (reply, error) {
	var files []struct {
		ID string `json:"id"`
	}
	if err := json.Unmarshal([]byte(call.Params.Get("files")), &files); err != nil || len(files) == 0 {
		return nil, malformed("invalid_arguments", "files must be a list of objects with an id")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.botMessage(content{text: call.Params.Get("initial_comment")}, call.ThreadTS)
	m.Subtype = "file_share"
	var shared []wireFile
	for _, f := range files {
		upload, known := s.uploads[f.ID]
		if !known || upload.Content == nil {
			return nil, refused("file_not_found")
		}
		delete(s.uploads, f.ID)
		s.files[f.ID] = upload.File
		m.Files, shared = append(m.Files, upload.File), append(shared, s.wireFile(upload.File))
	}
	if call.Channel != "" {
		r, err := s.writableRoom(call.Channel)
		if err != nil {
			return nil, err
		}
		rec, err := s.store(r, m)
		if err != nil {
			return nil, err
		}
		s.echoPost(rec)
	}
	return struct {
		status
		Files []wireFile `json:"files"`
	}{success, shared}, nil
}
