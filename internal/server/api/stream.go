package api

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

const (
	// chunkBytes is how much of a streamed reply is gathered before it is sent.
	chunkBytes = 32 << 10
	// streamWriteTimeout drops a caller that has stopped reading. A feed's caller can come back with its cursor.
	streamWriteTimeout = 30 * time.Second
	// linePartlySent is the value of stream.lineStart once a part of the unfinished line has been sent.
	linePartlySent = -1
)

// errReplyAborted is for a reply that has begun, and can be neither finished nor ended with an error. The connection
// is then closed without the end of the reply, so that the caller cannot take a part for the whole.
var errReplyAborted = errors.New("the reply has broken off")

// stream is a reply that is sent while it is being written, so that its size does not matter. Its user appends to
// text, and calls spill or endLine now and then.
type stream struct {
	w           http.ResponseWriter
	contentType string
	// hasDeadlinePerWrite gives each write a deadline of its own, in place of the server's for the whole reply.
	hasDeadlinePerWrite bool

	text      []byte // what has not been sent yet
	hasBegun  bool   // whether the headers have been sent
	lineStart int    // where the unfinished line begins in text, or linePartlySent
}

// newObjectStream returns a reply of one JSON object. End it with endObject.
func newObjectStream(w http.ResponseWriter) *stream {
	return &stream{w: w, contentType: "application/json"}
}

// newLineStream returns a reply of JSON lines, which may go on for any length of time. End it with endLines.
func newLineStream(w http.ResponseWriter) *stream {
	return &stream{w: w, contentType: "application/x-ndjson", hasDeadlinePerWrite: true}
}

// send writes text to the caller at once.
func (out *stream) send(text []byte) error {
	if !out.hasBegun {
		out.hasBegun = true
		header := out.w.Header()
		header.Set("Content-Type", out.contentType)
		header["X-Content-Type-Options"] = noSniff
		header.Set("X-Accel-Buffering", "no") // or nginx keeps the text until its buffer is full
	}
	control := http.NewResponseController(out.w)
	if out.hasDeadlinePerWrite {
		// If the deadline cannot be set, the write fails too.
		_ = control.SetWriteDeadline(time.Now().Add(streamWriteTimeout))
		defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // the wait for more text has no limit
	}
	if _, err := out.w.Write(text); err != nil {
		return errReplyAborted
	}
	if err := control.Flush(); err != nil {
		return errReplyAborted
	}
	return nil
}

// spill is a reply.Spill: it sends text once that fills a chunk. It keeps the last byte, which tells whether the next
// element needs a comma. What it returns must go back into out.text.
func (out *stream) spill(text []byte) ([]byte, error) {
	if len(text) < chunkBytes {
		return text, nil
	}
	last := len(text) - 1
	err := out.send(text[:last])
	out.lineStart = linePartlySent
	return append(emptyBuffer(text), text[last]), err
}

// emptyBuffer returns an empty buffer. It reuses text's memory, unless a large value has stretched that.
func emptyBuffer(text []byte) []byte {
	if cap(text) > 4*chunkBytes {
		return nil
	}
	return text[:0]
}

// flush sends the lines so far, or at least the headers.
func (out *stream) flush() error {
	if out.hasBegun && len(out.text) == 0 {
		return nil
	}
	err := out.send(out.text)
	out.text = emptyBuffer(out.text)
	out.lineStart = 0
	return err
}

// endLine closes the open object, and sends the lines so far if they fill a chunk.
func (out *stream) endLine() error {
	out.text = closeObject(out.text)
	out.lineStart = len(out.text)
	if len(out.text) < chunkBytes {
		return nil
	}
	return out.flush()
}

// endObject ends a reply of one object. err is the error from writing the object. It returns the handler's result.
func (out *stream) endObject(err error) error {
	switch {
	case out.hasBegun && err != nil:
		return errReplyAborted
	case err != nil:
		return err
	case out.hasBegun:
		return out.send(closeObject(out.text))
	}
	writeJSON(out.w, http.StatusOK, closeObject(out.text))
	return nil
}

// endLines ends a reply of lines. err is the error from writing the lines. It returns the handler's result.
func (s *Server) endLines(out *stream, err error) error {
	if err == nil {
		return out.flush()
	}
	if errors.Is(err, errReplyAborted) || out.lineStart == linePartlySent {
		return errReplyAborted
	}
	out.text = out.text[:out.lineStart] // drop the unfinished line
	if !out.hasBegun && len(out.text) == 0 {
		return err
	}
	// The earlier lines are good, so the error becomes the last line.
	out.text = append(out.text, '{')
	out.text = s.problemFor(err).appendJSON(out.text, noOp)
	out.text = closeObject(out.text)
	return out.flush()
}

// omitted is the type of a field that hides an embedded struct's field of the same name from encoding/json, so that
// the hidden field can be streamed afterwards.
type omitted *struct{}

// writeValue adds the JSON of a value, and sends the text if it fills a chunk.
func (out *stream) writeValue(value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	out.text, err = out.spill(append(out.text, text...))
	return err
}

// openObject adds the JSON of a struct or a map, without its closing brace.
func (out *stream) openObject(value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	out.text = append(out.text, text[:len(text)-1]...)
	return nil
}

// writeList adds a list to the stream's open object, one element at a time.
func writeList[T any](out *stream, name string, list []T) error {
	out.text = append(jsonscan.Name(out.text, name), '[')
	for i := range list {
		out.text = jsonscan.Comma(out.text)
		if err := out.writeValue(&list[i]); err != nil {
			return err
		}
	}
	out.text = append(out.text, ']')
	return nil
}

// writeMap adds a map to the stream's open object, one value at a time, in the order of the keys.
func writeMap[V any](out *stream, name string, values map[string]V, writeValue func(*stream, V) error) error {
	out.text = append(jsonscan.Name(out.text, name), '{')
	for _, key := range slices.Sorted(maps.Keys(values)) {
		out.text = jsonscan.Key(out.text, key)
		if err := writeValue(out, values[key]); err != nil {
			return err
		}
	}
	out.text = append(out.text, '}')
	return nil
}
