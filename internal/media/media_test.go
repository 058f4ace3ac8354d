package media_test

import (
	"bytes"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/media"
)

var both = []string{media.Images, media.PDF}

const (
	// One pixel, without loss.
	webp = "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00"
	pdf  = "%PDF-1.7\n%%EOF"

	largestImage = 3_932_160
)

func encoded(t *testing.T, encode func(io.Writer, image.Image) error, width, height int) string {
	var data bytes.Buffer
	require.NoError(t, encode(&data, image.NewGray(image.Rect(0, 0, width, height))))
	return data.String()
}

func padded(data string, size int) string { return data + strings.Repeat(" ", size-len(data)) }

func TestTheBytesSayWhatAFileIs(t *testing.T) {
	for _, c := range []struct{ data, want string }{
		{encoded(t, png.Encode, 8000, 1), "image/png"},
		{padded(encoded(t, png.Encode, 1, 1), largestImage), "image/png"},
		{encoded(t, func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }, 9, 9), "image/jpeg"},
		{encoded(t, func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }, 9, 9), "image/gif"},
		{webp, "image/webp"},
		{padded(pdf, media.MaxBytes), media.PDFType},
		{"\xef\xbb\xbf\r\n" + pdf, media.PDFType},
	} {
		data, mediaType, err := media.Read(strings.NewReader(c.data), "image/heic", both)
		require.NoError(t, err, c.want)
		assert.Equal(t, c.want, mediaType)
		assert.True(t, c.data == string(data), "%s was changed", c.want)
	}
}

func TestEachRefusalNamesItsCause(t *testing.T) {
	small := encoded(t, png.Encode, 1, 1)
	for _, c := range []struct {
		data, claimed string
		kinds         []string
		want          string
	}{
		{"", "image/png", both, "it is empty"},
		{small[:12], "image/png", both, "it is damaged"},
		{encoded(t, png.Encode, 2, 8001), "image/png", both, "it is 2 by 8001 pixels"},
		{padded(small, largestImage+1), "image/png", both, "larger than 3.75 MiB"},
		{padded(pdf, media.MaxBytes+1), media.PDFType, both, "larger than 10 MiB"},
		{"<!DOCTYPE html><title>Sign in</title>", "image/png", both, "not what its type says"},
		{"MZ\x00", media.PDFType, both, "not what its type says"},
		{"\x00\x00\x00\x18ftypheic", "image/heic", both, "save it as PNG or JPEG"},
		{"II*\x00", "image/tiff", both, "save it as PNG or JPEG"},
		{"<svg/>", "image/svg+xml", both, "save it as PNG or JPEG"},
		{"PK\x03\x04a.pdf" + pdf, "application/zip", both, "it is not text"},
		{small, media.PDFType, []string{media.PDF}, "it is an image"},
		{pdf, "image/png", []string{media.Images}, "it is a PDF"},
	} {
		_, _, err := media.Read(strings.NewReader(c.data), c.claimed, c.kinds)
		assert.ErrorContains(t, err, c.want, c.claimed)
	}
	for _, arrived := range []string{pdf, padded(pdf, 5000)} {
		_, _, err := media.Read(io.MultiReader(strings.NewReader(arrived), iotest.ErrReader(io.ErrUnexpectedEOF)), media.PDFType, both)
		assert.ErrorIs(t, err, media.ErrBrokeOff)
	}
}
