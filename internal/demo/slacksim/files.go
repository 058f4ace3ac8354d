package slacksim

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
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
	Name        string `json:"name,omitempty"`
	Title       string `json:"title,omitempty"`
	Mimetype    string `json:"mimetype,omitempty"`
	Size        int    `json:"size,omitempty"`
	Mode        string `json:"mode"`
	Access      string `json:"file_access"`
	URL         string `json:"url_private,omitempty"`
	DownloadURL string `json:"url_private_download,omitempty"`
}

func (s *Sim) upload(f File) File {
	f.ID, f.Mimetype = s.newID("F"), cmp.Or(f.Mimetype, "text/plain")
	s.files[f.ID] = f
	return f
}

func (s *Sim) wireFile(f File) wireFile {
	url := s.origin + filePath + f.ID
	return wireFile{f.ID, f.Name, f.Name, f.Mimetype, len(f.Content), "hosted", "visible", url, url}
}

func (s *Sim) filesInfo(call Call) (reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, ok := s.files[call.Params.Get("file")]
	if !ok {
		return nil, refused("file_not_found")
	}
	return struct {
		status
		File wireFile `json:"file"`
	}{success, s.wireFile(f)}, nil
}

// Share returns the attachments of a post that shares or forwards m.
func (s *Sim) Share(m Message) json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	type original struct {
		Message struct {
			Blocks json.RawMessage `json:"blocks,omitempty"`
		} `json:"message"`
	}
	var blocks original
	blocks.Message.Blocks = m.Blocks
	attachments, _ := encode([]struct { // the blocks were parsed on their way in
		Shared    bool       `json:"is_share"`
		Author    string     `json:"author_name"`
		Text      string     `json:"text"`
		FromURL   string     `json:"from_url"`
		Files     []wireFile `json:"files,omitempty"`
		Originals []original `json:"message_blocks"`
	}{{
		Shared: true, Author: s.users[m.User].Name, Text: m.Text, Files: s.wireMessage(m).Files, Originals: []original{blocks},
		FromURL: "https://workspace.example/archives/" + m.Channel + "/p" + strings.ReplaceAll(m.TS, ".", ""),
	}})
	return attachments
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
	// On Enterprise Grid a file is at a second address, which wants the token too.
	if s.cfg.EnterpriseID != "" && !r.URL.Query().Has("origin") {
		http.Redirect(w, r, filePath+f.ID+"?origin", http.StatusFound)
		return
	}
	w.Header().Set("Content-Type", f.Mimetype)
	_, _ = w.Write(f.Content)
}
