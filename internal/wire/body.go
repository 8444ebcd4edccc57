package wire

import (
	"bytes"
	"io"
)

const (
	// A claimed length is trusted only this far, so that a header alone cannot reserve much memory.
	maxPreallocation = 64 << 10
	minGrowth        = 512
)

// ReadBody reads a body to its end, or to one byte past most. claimed is its Content-Length, or negative.
func ReadBody(body io.Reader, claimed, most int64) ([]byte, error) {
	data := make([]byte, 0, min(max(claimed, 0), maxPreallocation, most)+1) // the last byte is for finding the end
	for {
		n, err := body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		size := int64(len(data))
		switch {
		case err == io.EOF || size > most:
			return data, nil
		case err != nil:
			return data, err
		case len(data) == cap(data):
			room := min(size+max(size, minGrowth), most)
			if claimed >= size {
				room = min(room, claimed)
			}
			data = append(make([]byte, 0, room+1), data...)
		}
	}
}

// ReadMessage reads a server's reply that is one message, up to MaxReplySize.
func ReadMessage(body io.Reader, claimed int64) ([]byte, error) {
	data, err := ReadBody(body, claimed, MaxReplySize)
	if len(data) > MaxReplySize {
		return nil, ErrTooLarge
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}
