package slacksim

import (
	"cmp"
	"io"
	"net/http"
)

const filePath = "/api/-/files/"

// File is an upload attached to a message.
type File struct {
	ID       string // assigned when it is posted
	Name     string
	Mimetype string // the default is text/plain
	Content  []byte
}

type wireFile struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Title       string `json:"title"`
	Mimetype    string `json:"mimetype"`
	Size        int    `json:"size"`
	Mode        string `json:"mode"`
	URL         string `json:"url_private"`
	DownloadURL string `json:"url_private_download"`
}

func (s *Sim) upload(f File) File {
	f.ID, f.Mimetype = s.newID("F"), cmp.Or(f.Mimetype, "text/plain")
	s.files[f.ID] = f
	return f
}

func (s *Sim) wireFile(f File) wireFile {
	url := s.origin + filePath + f.ID
	return wireFile{f.ID, f.Name, f.Name, f.Mimetype, len(f.Content), "hosted", url, url}
}

func (s *Sim) serveFile(w http.ResponseWriter, r *http.Request) {
	if bearer(r) != s.cfg.BotToken || !s.granted("files:read") {
		// Slack answers 200 with its sign-in page, which is easily taken for the file.
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, "<!DOCTYPE html><title>Sign in</title>")
		return
	}
	s.mu.Lock()
	f, ok := s.files[r.PathValue("id")]
	s.mu.Unlock()
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", f.Mimetype)
	_, _ = w.Write(f.Content)
}
