package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

const (
	// chunkBytes of a streamed reply are gathered before they are sent.
	chunkBytes = 32 << 10
	// feedWriteTimeout drops a reader that has stopped reading. It can come back with its cursor.
	feedWriteTimeout = 30 * time.Second
)

// errBrokenOff is for a reply that has begun and can be neither finished nor ended with an error. Its connection
// is then closed without the end of the reply, so that the caller cannot take a part for the whole.
var errBrokenOff = errors.New("the reply has broken off")

// stream is a reply that is sent while it is being written, so that its size does not matter.
type stream struct {
	w           http.ResponseWriter
	contentType string
	// isPatient gives each write a deadline of its own, in place of the server's for the whole reply.
	isPatient bool

	text  []byte // not sent yet
	begun bool
	// lineStart is where the unfinished line begins in text, or -1 if a part of that line has been sent.
	lineStart int
}

// newObjectStream returns a reply of one JSON object.
func newObjectStream(w http.ResponseWriter) *stream {
	return &stream{w: w, contentType: "application/json"}
}

// newLineStream returns a reply of JSON lines, which may go on for any time.
func newLineStream(w http.ResponseWriter) *stream {
	return &stream{w: w, contentType: "application/x-ndjson", isPatient: true}
}

func (out *stream) send(text []byte) error {
	if !out.begun {
		out.begun = true
		header := out.w.Header()
		header.Set("Content-Type", out.contentType)
		header["X-Content-Type-Options"] = noSniff
		header.Set("X-Accel-Buffering", "no") // or nginx keeps the text until its buffer is full
	}
	control := http.NewResponseController(out.w)
	if out.isPatient {
		_ = control.SetWriteDeadline(time.Now().Add(feedWriteTimeout)) // the write fails too
		defer control.SetWriteDeadline(time.Time{})                    //nolint:errcheck // the wait for more has no limit
	}
	if _, err := out.w.Write(text); err != nil || control.Flush() != nil {
		return errBrokenOff
	}
	return nil
}

// spill is a reply.Spill. What it returns goes back into out.text.
func (out *stream) spill(text []byte) ([]byte, error) {
	if len(text) < chunkBytes {
		return text, nil
	}
	last := len(text) - 1
	err := out.send(text[:last])
	out.lineStart = -1
	return append(reusable(text), text[last]), err
}

// reusable returns an empty buffer, which is the same one unless a large value has stretched that.
func reusable(text []byte) []byte {
	if cap(text) > 4*chunkBytes {
		return nil
	}
	return text[:0]
}

// flush sends the lines so far, or at least the headers.
func (out *stream) flush() error {
	if out.begun && len(out.text) == 0 {
		return nil
	}
	err := out.send(out.text)
	out.text = reusable(out.text)
	out.lineStart = 0
	return err
}

// endLine closes the object that the stream has open.
func (out *stream) endLine() error {
	out.text = append(out.text, '}', '\n')
	out.lineStart = len(out.text)
	if len(out.text) < chunkBytes {
		return nil
	}
	return out.flush()
}

// endObject ends a reply of one object, whose writing gave err. It returns what the handler should.
func (out *stream) endObject(err error) error {
	switch {
	case out.begun && err != nil:
		return errBrokenOff
	case out.begun:
		return out.send(append(out.text, '}', '\n'))
	case err == nil:
		writeJSON(out.w, http.StatusOK, out.text)
	}
	return err
}

// endLines is endObject for a reply of lines.
func (s *Server) endLines(out *stream, err error) error {
	if err == nil {
		return out.flush()
	}
	if errors.Is(err, errBrokenOff) || out.lineStart < 0 {
		return errBrokenOff
	}
	out.text = out.text[:out.lineStart]
	if !out.begun && len(out.text) == 0 {
		return err
	}
	// The lines before it are good, so the error is the last line.
	out.text = s.problemFor(err).appendJSON(append(out.text, '{'), -1)
	out.text = append(out.text, '}', '\n')
	return out.flush()
}

// omitted is the type of a field that hides an embedded struct's field of the same name from encoding/json.
type omitted *struct{}

// write adds a value, and sends the text if it is long enough.
func (out *stream) write(value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	out.text, err = out.spill(append(out.text, text...))
	return err
}

// open adds a value that is an object, and leaves that open.
func (out *stream) open(value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	out.text = append(out.text, text[:len(text)-1]...)
	return nil
}

// writeList adds a member to the object that the stream has open, one element at a time.
func writeList[T any](out *stream, name string, list []T) error {
	out.text = append(jsonscan.Name(out.text, name), '[')
	for i := range list {
		out.text = jsonscan.Comma(out.text)
		if err := out.write(&list[i]); err != nil {
			return err
		}
	}
	out.text = append(out.text, ']')
	return nil
}
