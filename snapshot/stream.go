package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

// maxMetaBytes bounds the description in a stream: room for some 100,000 tables.
const maxMetaBytes = 16 << 20

// Stream is a checkpoint as one run of bytes, for another directory to Receive:
//
//	length of the description 4 | description | each file in turn
type Stream struct {
	io.Reader
	Size int64
	// OnDamage, if set, hears of a file that is not what the description says.
	OnDamage func(error)
	files    []disk.File
}

// checked reads a file of a stream. The receiver would refuse a damaged one, but only the sender can do something about it.
type checked struct {
	io.Reader
	stream *Stream
	path   string
	got    summer
	want   File
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	_, _ = c.got.Write(p[:n])
	err = disk.AsDamage(c.path, err)
	if errors.Is(err, io.EOF) && File(c.got) != c.want {
		err = disk.Damaged(c.path, "wrong checksum")
	}
	if disk.IsDamage(err) && c.stream.OnDamage != nil {
		c.stream.OnDamage(err)
	}
	return n, err
}

// Stream opens all of a checkpoint's files, so retention cannot take one from under the reader.
func (s Shelf) Stream(c *Checkpoint) (*Stream, error) {
	meta := disk.Seal(c)
	parts := []io.Reader{bytes.NewReader(binary.LittleEndian.AppendUint32(nil, uint32(len(meta)))), bytes.NewReader(meta)}
	stream := &Stream{Size: 4 + int64(len(meta)) + c.Bytes()}
	for _, file := range c.Files {
		path := filepath.Join(s.Path(c.ID), file.Name)
		f, err := s.FS.Open(path)
		if err != nil {
			return nil, errors.Join(disk.AsDamage(path, err), stream.Close())
		}
		stream.files, parts = append(stream.files, f), append(parts, &checked{io.NewSectionReader(f, 0, file.Size), stream, path, summer{Name: file.Name}, file})
	}
	stream.Reader = io.MultiReader(parts...)
	return stream, nil
}

// Close releases the files.
func (s *Stream) Close() (err error) {
	for _, f := range s.files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// Receive checks, stores and publishes a streamed checkpoint, in bounded memory.
func (s Shelf) Receive(r io.Reader) (c *Checkpoint, err error) {
	c, err = readDescription(r)
	if err != nil {
		return nil, err
	}
	c.Received = true
	c.ID, err = s.begin()
	if err != nil {
		return nil, err
	}
	dir := s.Path(c.ID) + partialSuffix
	for i := 0; i < len(c.Files) && err == nil; i++ {
		err = receiveFile(s.FS, filepath.Join(dir, c.Files[i].Name), c.Files[i], r)
	}
	if err == nil {
		err = s.publish(c)
	}
	if err != nil {
		_ = disk.RemoveAll(s.FS, dir) // Sweep gets what is left
		return nil, err
	}
	return c, nil
}

func readDescription(r io.Reader) (*Checkpoint, error) {
	const name = "the incoming checkpoint"
	var size uint32
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	meta, err := io.ReadAll(io.LimitReader(r, int64(min(size, maxMetaBytes))))
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{}
	if err := disk.Unseal(name, meta, c); err != nil {
		return nil, err
	}
	return c, c.checkNames(name)
}

func receiveFile(fsys disk.FS, path string, want File, r io.Reader) error {
	f, err := fsys.Create(path)
	if err != nil {
		return err
	}
	got := &summer{Name: want.Name}
	_, err = io.CopyN(io.MultiWriter(io.NewOffsetWriter(f, 0), got), r, want.Size)
	if err == nil {
		err = f.Sync()
	}
	if err == nil && File(*got) != want {
		err = disk.Damaged(want.Name+" of the incoming checkpoint", "wrong checksum")
	}
	return errors.Join(err, f.Close())
}

// CopyTo copies a checkpoint to another shelf, which may be on another disk.
func (s Shelf) CopyTo(to Shelf, c *Checkpoint) (*Checkpoint, error) {
	stream, err := s.Stream(c)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return to.Receive(stream)
}
