package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"

	"github.com/worlddb/worldd/internal/system/disk"
)

// maxMetaBytes bounds the description in a stream. It leaves room for about 100,000 tables.
const maxMetaBytes = 16 << 20

// Stream is a checkpoint as one run of bytes, which another data directory can Receive. The package comment draws it.
type Stream struct {
	io.Reader
	Size int64
	// OnDamage is called, if it is set, when a file does not match the description.
	OnDamage func(error)
	files    []disk.File
}

// checkedReader reads one file of a stream, and checks it. The receiver would refuse a damaged file too, but only the
// sender can repair it.
type checkedReader struct {
	io.Reader
	stream *Stream
	path   string
	got    fileSummer
	want   File
}

func (c *checkedReader) Read(p []byte) (int, error) {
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

// Stream returns a checkpoint as a stream, which the caller closes. It opens all the files at once, so retention cannot
// delete one before it is read.
func (cs Checkpoints) Stream(c *Checkpoint) (*Stream, error) {
	meta := disk.Seal(c)
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(meta)))
	parts := []io.Reader{bytes.NewReader(length), bytes.NewReader(meta)}
	stream := &Stream{Size: int64(len(length)+len(meta)) + c.Bytes()}
	for _, file := range c.Files {
		path := filepath.Join(cs.Path(c.ID), file.Name)
		f, err := cs.FS.Open(path)
		if err != nil {
			return nil, errors.Join(disk.AsDamage(path, err), stream.Close())
		}
		stream.files = append(stream.files, f)
		parts = append(parts, &checkedReader{
			Reader: io.NewSectionReader(f, 0, file.Size),
			stream: stream,
			path:   path,
			got:    fileSummer{Name: file.Name},
			want:   file,
		})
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
func (cs Checkpoints) Receive(r io.Reader) (c *Checkpoint, err error) {
	c, err = readDescription(r)
	if err != nil {
		return nil, err
	}
	c.Received = true
	c.ID, err = cs.begin()
	if err != nil {
		return nil, err
	}
	dir := cs.Path(c.ID) + partialSuffix
	if err := cs.receiveFiles(dir, c, r); err != nil {
		_ = disk.RemoveAll(cs.FS, dir) // if this fails, Sweep removes the rest
		return nil, err
	}
	return c, nil
}

// receiveFiles stores the files of a stream in dir, and publishes the checkpoint.
func (cs Checkpoints) receiveFiles(dir string, c *Checkpoint, r io.Reader) error {
	for _, file := range c.Files {
		if err := receiveFile(cs.FS, filepath.Join(dir, file.Name), file, r); err != nil {
			return err
		}
	}
	return cs.publish(c)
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
	got := &fileSummer{Name: want.Name}
	_, err = io.CopyN(io.MultiWriter(io.NewOffsetWriter(f, 0), got), r, want.Size)
	if err == nil {
		err = f.Sync()
	}
	if err == nil && File(*got) != want {
		err = disk.Damaged(want.Name+" of the incoming checkpoint", "wrong checksum")
	}
	return errors.Join(err, f.Close())
}

// CopyTo copies a checkpoint to another data directory, which may be on another disk. It returns the copy's
// description.
func (cs Checkpoints) CopyTo(to Checkpoints, c *Checkpoint) (*Checkpoint, error) {
	stream, err := cs.Stream(c)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return to.Receive(stream)
}
