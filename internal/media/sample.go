package media

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
)

// Sample returns a small, blank file of a kind, to try a model with.
func Sample(kind string) (data []byte, mediaType string) {
	if kind == PDF {
		return samplePDF(), PDFType
	}
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 256, 256))) // a buffer cannot fail
	return file.Bytes(), "image/png"
}

func samplePDF() []byte {
	file, index := []byte("%PDF-1.4\n"), "xref\n0 4\n0000000000 65535 f \n"
	for i, object := range []string{
		"/Type /Catalog /Pages 2 0 R",
		"/Type /Pages /Kids [3 0 R] /Count 1",
		"/Type /Page /Parent 2 0 R /MediaBox [0 0 256 256] /Resources << >>",
	} {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n<< %s >>\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<< /Size 4 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", index, len(file))
}
