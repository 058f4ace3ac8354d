package rig

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"strings"
)

const pdfType = "application/pdf"

// A PromptFile is an image or a PDF that a [Model] was given.
type PromptFile struct {
	Type string
	Data []byte
}

// A contentPart is one of either API's. Each leaves the other's fields empty.
type contentPart struct {
	Type, Text string
	ImageURL   json.RawMessage `json:"image_url"`
	File       filePart
	filePart
}

type filePart struct {
	Filename string
	Data     string `json:"file_data"`
}

// readContent returns the text of a message, and adds its files to the prompt.
func (m *Model) readContent(p *Prompt, role string, content json.RawMessage) (text string, err error) {
	var parts []contentPart
	if json.Unmarshal(content, &text) == nil {
		return text, nil
	} else if json.Unmarshal(content, &parts) != nil || len(parts) == 0 {
		return "", errors.New("a message needs content")
	}
	var texts []string
	for _, part := range parts {
		var image struct{ URL string }
		var pdf filePart
		switch kind := part.Type; {
		case kind == "text" && !p.Responses, (kind == "input_text" || kind == "output_text") && p.Responses:
			texts = append(texts, part.Text)
			continue
		case m.provider == DeepSeek || role != "user":
			err = fmt.Errorf("unknown variant `%s`, expected `text`", kind)
		case kind == "image_url" && !p.Responses:
			err = json.Unmarshal(part.ImageURL, &image)
		case kind == "input_image" && p.Responses:
			err = json.Unmarshal(part.ImageURL, &image.URL)
		case kind == "file" && !p.Responses:
			pdf = part.File
		case kind == "input_file" && p.Responses:
			pdf = part.filePart
		default:
			err = fmt.Errorf("invalid type of content: %q", kind)
		}
		if err != nil {
			return "", err
		}
		address, isData := strings.CutPrefix(image.URL+pdf.Data, "data:")
		mediaType, encoded, _ := strings.Cut(address, ";base64,")
		if !isData || (mediaType == pdfType) != strings.HasSuffix(pdf.Filename, ".pdf") {
			return "", errors.New("expected a base64-encoded data URL, and a filename for a PDF")
		}
		file, err := ReadPromptFile(mediaType, encoded)
		if err != nil {
			return "", err
		}
		p.Files = append(p.Files, file)
	}
	return strings.Join(texts, "\n"), nil
}

// readCompletionFiles leaves each message with its text alone.
func (m *Model) readCompletionFiles(p *Prompt) (err error) {
	var request struct {
		Messages []struct{ Content json.RawMessage }
	}
	if err := json.Unmarshal([]byte(p.Body), &request); err != nil {
		return err
	}
	for i, sent := range p.Messages {
		if sent.MultiContent != nil {
			if p.Messages[i].Content, err = m.readContent(p, sent.Role, request.Messages[i].Content); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadPromptFile decodes a file, and refuses it if Anthropic or OpenAI would.
func ReadPromptFile(mediaType, encoded string) (PromptFile, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return PromptFile{}, err
	} else if mediaType == pdfType {
		return PromptFile{mediaType, data}, checkPDF(data)
	}
	decoded, format, err := image.Decode(bytes.NewReader(data))
	switch animation, _ := gif.DecodeAll(bytes.NewReader(data)); {
	case len(encoded) > 5<<20:
		err = errors.New("image exceeds 5 MB maximum")
	case err != nil, animation != nil && len(animation.Image) > 1:
		err = errors.New("could not process image")
	case mediaType != "image/"+format:
		err = fmt.Errorf("image does not match the provided media type %s", mediaType)
	case max(decoded.Bounds().Dx(), decoded.Bounds().Dy()) > 8000:
		err = errors.New("an image's dimensions exceed max allowed size: 8000 pixels")
	}
	return PromptFile{mediaType, data}, err
}

func checkPDF(data []byte) error {
	switch {
	case !bytes.Contains(data, []byte("%PDF-")) || !bytes.Contains(data, []byte("%%EOF")):
		return errors.New("the PDF specified was not valid")
	case bytes.Contains(data, []byte("/Encrypt")):
		return errors.New("the PDF specified is password protected")
	case bytes.Count(data, []byte("/Type /Page ")) > 100:
		return errors.New("a maximum of 100 PDF pages may be provided")
	}
	return nil
}
