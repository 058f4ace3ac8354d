// Package media says which images and PDFs can be given to a model. It looks at a file's
// bytes and never at its name. It decodes only the header of an image.
//
// Its errors are written for the file's sender and the agent.
package media

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // each of these lets DecodeConfig read a format
	_ "image/jpeg"
	_ "image/png"
	"io"
	"net/http"
	"slices"
	"strings"

	_ "golang.org/x/image/webp" // the same
)

// The kinds of file that an agent can read besides text.
const (
	Images = "images"
	PDF    = "pdf"
)

// PDFType is the media type of a PDF.
const PDFType = "application/pdf"

// These limits are within those of Anthropic's API and of OpenAI's.
const (
	// MaxBytes and MaxFiles bound all the files of one prompt. With more than 20 images,
	// Anthropic takes none that is over 2,000 pixels wide.
	MaxBytes = 10 << 20
	MaxFiles = 20

	maxImageBytes = 5 << 20 * 3 / 4 // 5 MiB in base64
	maxSide       = 8000            // in pixels
)

// NotShown ends the source of a quote whose file is left out of a prompt.
const NotShown = ", which you cannot see now"

// ErrNotText is a door's answer for a file that may still be an image or a PDF.
var ErrNotText = errors.New("it is not text")

// ErrBrokeOff means that only a part of a file arrived.
var ErrBrokeOff = errors.New("its download broke off")

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// KindOf returns the kind of a media type that [Read] gave.
func KindOf(mediaType string) string {
	if mediaType == PDFType {
		return PDF
	}
	return Images
}

// Read returns a file and its true media type, if it is of one of kinds and within the
// limits. claimed is the type that it was sent as, which only words an error.
func Read(from io.Reader, claimed string, kinds []string) (data []byte, mediaType string, err error) {
	const headerSize = 1024 // a PDF's header can be anywhere in so many bytes
	file := bufio.NewReaderSize(from, headerSize)
	start, err := file.Peek(headerSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, "", ErrBrokeOff
	}
	mediaType = http.DetectContentType(start)
	limit := maxImageBytes
	switch isImage := slices.Contains(imageTypes, mediaType); {
	case len(start) == 0:
		return nil, "", errors.New("it is empty")
	case isImage && !slices.Contains(kinds, Images):
		return nil, "", errors.New("it is an image")
	case isImage:
	case mediaType == "application/zip" || !bytes.Contains(start, []byte("%PDF-")): // an archive may begin with one
		return nil, "", otherFormat(claimed, kinds)
	case !slices.Contains(kinds, PDF):
		return nil, "", errors.New("it is a PDF")
	default:
		mediaType, limit = PDFType, MaxBytes
	}
	switch data, err = io.ReadAll(io.LimitReader(file, int64(limit)+1)); {
	case err != nil:
		return nil, "", ErrBrokeOff
	case len(data) > limit:
		return nil, "", fmt.Errorf("it is larger than %g MiB", float64(limit)/(1<<20))
	case mediaType == PDFType:
		return data, mediaType, nil
	}
	return data, mediaType, checkImage(data)
}

func otherFormat(claimed string, kinds []string) error {
	switch {
	case claimed == PDFType || slices.Contains(imageTypes, claimed):
		return errors.New("its content is not what its type says")
	case strings.HasPrefix(claimed, "image/") && slices.Contains(kinds, Images):
		return errors.New("models do not take images in its format; save it as PNG or JPEG")
	}
	return ErrNotText
}

func checkImage(data []byte) error {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil || size.Width == 0 || size.Height == 0:
		return errors.New("it is damaged")
	case max(size.Width, size.Height) > maxSide:
		return fmt.Errorf("it is %d by %d pixels, and a side can be at most %d", size.Width, size.Height, maxSide)
	}
	return nil
}

// Describe lists what an agent with these kinds can read.
func Describe(kinds []string) string {
	switch images, pdf := slices.Contains(kinds, Images), slices.Contains(kinds, PDF); {
	case images && pdf:
		return "text files, PDFs, and images in PNG, JPEG, GIF or WebP"
	case images:
		return "text files, and images in PNG, JPEG, GIF or WebP"
	case pdf:
		return "text files and PDFs"
	}
	return "only text files"
}
