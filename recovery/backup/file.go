// Package backup reads and writes backups and archives. An archive has the journal, and the blobs of
// hibernated accounts in the packs that pack.go draws. Backups and the journal's files are of one kind:
//
//	magic 8 | format 1 | one zstd frame, with its checksum, of:
//	    head | key | value | key | value ... | an empty key | tail
//
// Each part is a varint length and bytes. The head and the tail are JSON. A file without its tail is partial.
package backup

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/system/disk"
)

// kind tells a backup from a file of an archive.
type kind struct{ magic, name string }

const (
	// maxPartBytes is above any row or journal entry.
	maxPartBytes = 256 << 20
	bufferBytes  = 256 << 10
)

type writer struct {
	frame *zstd.Encoder
	buf   []byte
}

func newWriter(out io.Writer, k kind, head any) (*writer, error) {
	if _, err := out.Write(append([]byte(k.magic), disk.Format)); err != nil {
		return nil, err
	}
	// One goroutine, so that the world keeps the other cores.
	frame, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return nil, err
	}
	w := &writer{frame: frame}
	return w, w.json(head)
}

func (w *writer) put(parts ...[]byte) (err error) {
	for _, part := range parts {
		w.buf = append(binary.AppendUvarint(w.buf, uint64(len(part))), part...)
	}
	if len(w.buf) >= bufferBytes {
		_, err = w.frame.Write(w.buf)
		w.buf = w.buf[:0]
	}
	return err
}

func (w *writer) json(v any) error {
	text, err := json.Marshal(v)
	return errors.Join(err, w.put(text))
}

func (w *writer) finish(tail any) error {
	if err := errors.Join(w.put(nil), w.json(tail)); err != nil {
		return err
	}
	_, err := w.frame.Write(w.buf)
	return errors.Join(err, w.frame.Close())
}

// kindError reports a file that does not begin as its kind does.
type kindError struct {
	path string
	kind kind
}

func (e *kindError) Error() string { return e.path + " is not " + e.kind.name }

type reader struct {
	path       string
	kind       kind
	file       disk.File
	frame      *zstd.Decoder
	in         *bufio.Reader
	key, value []byte
}

func openReader(fsys disk.FS, path string, k kind, head any) (_ *reader, err error) {
	r := &reader{path: path, kind: k}
	r.file, err = fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	in := io.NewSectionReader(r.file, 0, math.MaxInt64)
	start := make([]byte, len(k.magic)+1)
	n, err := io.ReadFull(in, start)
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, fmt.Errorf("cannot read %s: %w", k.name, err)
	}
	if n < len(start) || string(start[:len(k.magic)]) != k.magic {
		return nil, &kindError{path, k}
	}
	r.frame, err = zstd.NewReader(in, zstd.WithDecoderMaxWindow(maxPartBytes))
	if err != nil {
		return nil, err
	}
	r.in = bufio.NewReaderSize(r.frame, bufferBytes)
	if err := disk.CheckFormat(path, uint64(start[len(k.magic)])); err != nil {
		return nil, r.explainFormat(err)
	}
	return r, r.json(head)
}

// explainFormat tells a newer release's file from one of an archive whose format's byte is damaged.
func (r *reader) explainFormat(tooNew error) error {
	var head Head
	if r.kind == archiveKind && r.json(&head) == nil && head.Format <= disk.Format {
		return disk.Damaged(r.path, "the byte that gives its format is wrong")
	}
	return tooNew
}

func (r *reader) close() {
	if r.frame != nil {
		r.frame.Close()
	}
	_ = r.file.Close() // it was only read
}

func (r *reader) damaged(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return disk.Damaged(r.path, "it ends too soon: it is only a part of %s", r.kind.name)
	}
	// A disk that fails to read may do better later, so that is no reason to set the file aside.
	if _, unread := errors.AsType[*fs.PathError](cause); unread {
		return cause
	}
	return disk.Damaged(r.path, "%v", cause)
}

func (r *reader) part(buf []byte) ([]byte, error) {
	size, err := binary.ReadUvarint(r.in)
	if err == nil && size > maxPartBytes {
		err = errors.New("a length is beyond all limits")
	} else if err == nil {
		buf = slices.Grow(buf[:0], int(size))[:size]
		_, err = io.ReadFull(r.in, buf)
	}
	if err != nil {
		return nil, r.damaged(err)
	}
	return buf, nil
}

func (r *reader) json(v any) error {
	text, err := r.part(nil)
	if err == nil && json.Unmarshal(text, v) != nil {
		return r.damaged(errors.New("its description cannot be read"))
	}
	return err
}

// next sets key and value. It returns false at the empty key.
func (r *reader) next() (more bool, err error) {
	r.key, err = r.part(r.key)
	if len(r.key) > 0 {
		r.value, err = r.part(r.value)
	}
	return err == nil && len(r.key) > 0, err
}

// finish reads the tail, and the checksum that vouches for all that came before.
func (r *reader) finish(tail any) error {
	if err := r.json(tail); err != nil {
		return err
	} else if _, err := r.in.ReadByte(); err == nil {
		return r.damaged(errors.New("something follows its end"))
	} else if !errors.Is(err, io.EOF) {
		return r.damaged(err)
	}
	return nil
}
