package world

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// A deployment's files are cut into pieces. Each piece is compressed, and stored once under the hash of its bytes, so a
// deployment adds only the pieces that have changed. A listing gives each file's name and the hashes of its pieces.

// Limits on deployments.
const (
	MaxDeploymentBytes = 32 << 20 // of all its files and their names
	MaxDeploymentFiles = 2000
	// KeptDeployments is how many of the latest deployments have their files kept.
	KeptDeployments = 20
)

// pieceBytes is small enough that storing a piece does not hold up a tick.
const pieceBytes = 256 << 10

// Files is a manifest with all the files that it names.
type Files struct {
	// Manifest is the manifest's name in Data. The other names are relative to the manifest's folder.
	Manifest string
	Data     map[string][]byte
}

// names returns the manifest's name, and then the others in order.
func (f *Files) names() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(f.Data)), func(name string) bool { return name == f.Manifest })
	return append([]string{f.Manifest}, others...)
}

// CheckSize returns an error if the files are beyond the limits of a deployment.
func (f *Files) CheckSize() error {
	size := 0
	for name, data := range f.Data {
		size += len(name) + len(data)
	}
	if size > MaxDeploymentBytes || len(f.Data) > MaxDeploymentFiles {
		return fmt.Errorf("a deployment has at most %d bytes in %d files, and this one has %d bytes in %d",
			MaxDeploymentBytes, MaxDeploymentFiles, size, len(f.Data))
	}
	return nil
}

// Digest returns a hash of the files' names and contents.
func (f *Files) Digest() string {
	return shortHash(f.cut(func(string, []byte) {}))
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// cut calls fn for each piece of the files, and returns their listing.
func (f *Files) cut(fn func(sum string, piece []byte)) (listing []byte) {
	for _, name := range f.names() {
		var sums []byte
		for piece := range slices.Chunk(f.Data[name], pieceBytes) {
			sum := sha256.Sum256(piece)
			sums = append(sums, sum[:]...)
			fn(string(sum[:]), piece)
		}
		listing = codec.AppendString(listing, name)
		listing = codec.AppendString(listing, string(sums))
	}
	return listing
}

// eachListed calls fn for each file of a listing, with the hashes of its pieces.
func eachListed(listing []byte, fn func(name string, sums [][]byte)) error {
	r := codec.NewReader(listing)
	for len(r.Rest()) > 0 && r.Err() == nil {
		name := string(r.Bytes())
		fn(name, slices.Collect(slices.Chunk(r.Bytes(), sha256.Size)))
	}
	return r.Err()
}

func compress(piece []byte) []byte {
	var packed bytes.Buffer
	// The level is valid, and a write to a buffer cannot fail.
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_, _ = w.Write(piece)
	_ = w.Close()
	return packed.Bytes()
}

func (t *Txn) emitPiece(blob string) error {
	e := t.newEvent(EventDeployFile)
	e.SetText(field.Blob, blob)
	return t.emit(e)
}

func (w *World) applyDeployFile(e *Event) error { return w.putPiece(codec.Unview(e.Text[field.Blob])) }

// putPiece stores a piece, which an event gives as its hash and then its compressed bytes.
func (w *World) putPiece(blob []byte) error {
	if len(blob) < sha256.Size {
		return errors.New("the piece is malformed")
	}
	w.put(pieceTable, blob[:sha256.Size], blob[sha256.Size:])
	return nil
}

func (w *World) hasPiece(sum []byte) bool {
	_, found := w.tables[pieceTable].Get(sum)
	return found
}

// checkListing returns an error unless the world has all the pieces that a listing names.
func (w *World) checkListing(listing []byte) error {
	var missing error
	err := eachListed(listing, func(name string, sums [][]byte) {
		if slices.ContainsFunc(sums, func(sum []byte) bool { return !w.hasPiece(sum) }) {
			missing = fmt.Errorf("a piece of the file %s is missing", name)
		}
	})
	return errors.Join(err, missing)
}

// keepFiles stores a new deployment's listing, and drops the oldest that is kept. It then drops the pieces that no
// listing names, among them those of a deployment whose leader failed before its event.
func (w *World) keepFiles(number int64, listing []byte) {
	if len(listing) > 0 {
		w.put(listingTable, numberKey(nil, number), listing)
	}
	if number > KeptDeployments {
		w.remove(listingTable, numberKey(nil, number-KeptDeployments))
	}

	used := map[string]bool{}
	w.scan(listingTable, nil, func(_, kept []byte) bool {
		for r := codec.NewReader(kept); len(r.Rest()) > 0; {
			r.Bytes() // the file's name
			for sum := range slices.Chunk(r.Bytes(), sha256.Size) {
				used[codec.View(sum)] = true
			}
		}
		return true
	})
	for _, sum := range w.keysWithPrefix(pieceTable, nil) {
		if !used[string(sum)] {
			w.remove(pieceTable, sum)
		}
	}
}

// HasFiles reports whether the world still has a deployment's files.
func (w *World) HasFiles(number int64) bool {
	_, found := w.tables[listingTable].Get(numberKey(nil, number))
	return found
}

// DeploymentFiles returns the files of a deployment for which HasFiles reports true.
func (w *World) DeploymentFiles(number int64) (*Files, error) {
	listing, _ := w.tables[listingTable].Get(numberKey(nil, number))
	files := &Files{Data: map[string][]byte{}}
	var damage error
	err := eachListed(listing, func(name string, sums [][]byte) {
		if len(files.Data) == 0 {
			files.Manifest = name
		}
		files.Data[name] = []byte{}
		for _, sum := range sums {
			packed, _ := w.tables[pieceTable].Get(sum)
			piece, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), pieceBytes))
			if actual := sha256.Sum256(piece); err != nil || !bytes.Equal(actual[:], sum) {
				damage = fmt.Errorf("the file %s of the deployment %d does not match its hash", name, number)
			}
			files.Data[name] = append(files.Data[name], piece...)
		}
	})
	return files, errors.Join(err, damage)
}
