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

// fileKind tells a backup from an archive's file of entries. Its name is for error messages.
type fileKind struct{ magic, name string }

const (
	// maxPartBytes is larger than any row or journal entry.
	maxPartBytes = 256 << 20
	bufferBytes  = 256 << 10
)

// writer writes a backup or a file of entries, in the layout that the package comment draws.
type writer struct {
	frame *zstd.Encoder
	buf   []byte
}

// newWriter begins a file, and writes its head.
func newWriter(out io.Writer, k fileKind, head any) (*writer, error) {
	if _, err := out.Write(append([]byte(k.magic), disk.Format)); err != nil {
		return nil, err
	}
	// The compressor gets one goroutine, so that the world keeps the other cores.
	frame, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return nil, err
	}
	w := &writer{frame: frame}
	return w, w.putJSON(head)
}

// put writes each part behind its length.
func (w *writer) put(parts ...[]byte) (err error) {
	for _, part := range parts {
		w.buf = binary.AppendUvarint(w.buf, uint64(len(part)))
		w.buf = append(w.buf, part...)
	}
	if len(w.buf) >= bufferBytes {
		_, err = w.frame.Write(w.buf)
		w.buf = w.buf[:0]
	}
	return err
}

func (w *writer) putJSON(v any) error {
	text, err := json.Marshal(v)
	return errors.Join(err, w.put(text))
}

// finish writes the empty key and the tail, and ends the frame.
func (w *writer) finish(tail any) error {
	if err := errors.Join(w.put(nil), w.putJSON(tail)); err != nil {
		return err
	}
	_, err := w.frame.Write(w.buf)
	return errors.Join(err, w.frame.Close())
}

// kindError reports a file that does not begin with the magic bytes of its kind.
type kindError struct {
	path string
	kind fileKind
}

func (e *kindError) Error() string { return e.path + " is not " + e.kind.name }

// reader reads what a writer wrote.
type reader struct {
	path       string
	kind       fileKind
	file       disk.File
	frame      *zstd.Decoder
	in         *bufio.Reader
	key, value []byte // of the last record that next has read
}

// openReader opens a file, checks its kind and format, and decodes its head. The caller closes the reader.
func openReader(fsys disk.FS, path string, k fileKind, head any) (_ *reader, err error) {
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
	return r, r.readJSON(head)
}

// explainFormat is for a file whose format byte is too high. It returns damage if the file is an archive's whose head
// has a known format, and otherwise tooNew.
func (r *reader) explainFormat(tooNew error) error {
	var head Head
	if r.kind == archiveKind && r.readJSON(&head) == nil && head.Format <= disk.Format {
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

// asDamage turns the cause of a failed read into a DamageError, unless the file system itself failed.
func (r *reader) asDamage(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return disk.Damaged(r.path, "it ends too soon: it is only a part of %s", r.kind.name)
	}
	// A disk that fails to read may do better later, so that is no reason to set the file aside.
	if _, unread := errors.AsType[*fs.PathError](cause); unread {
		return cause
	}
	return disk.Damaged(r.path, "%v", cause)
}

// readPart reads one part, and reuses buf for it.
func (r *reader) readPart(buf []byte) ([]byte, error) {
	size, err := binary.ReadUvarint(r.in)
	if err != nil {
		return nil, r.asDamage(err)
	}
	if size > maxPartBytes {
		return nil, r.asDamage(errors.New("a length is beyond all limits"))
	}
	buf = slices.Grow(buf[:0], int(size))[:size]
	if _, err := io.ReadFull(r.in, buf); err != nil {
		return nil, r.asDamage(err)
	}
	return buf, nil
}

func (r *reader) readJSON(v any) error {
	text, err := r.readPart(nil)
	if err == nil && json.Unmarshal(text, v) != nil {
		return r.asDamage(errors.New("its description cannot be read"))
	}
	return err
}

// next reads a record into r.key and r.value. It returns false at the empty key that ends the records.
func (r *reader) next() (more bool, err error) {
	r.key, err = r.readPart(r.key)
	if len(r.key) > 0 {
		r.value, err = r.readPart(r.value)
	}
	return err == nil && len(r.key) > 0, err
}

// finish decodes the tail, and reads to the end of the frame, whose checksum covers everything before it.
func (r *reader) finish(tail any) error {
	if err := r.readJSON(tail); err != nil {
		return err
	}
	_, err := r.in.ReadByte()
	if err == nil {
		return r.asDamage(errors.New("something follows its end"))
	}
	if !errors.Is(err, io.EOF) {
		return r.asDamage(err)
	}
	return nil
}
