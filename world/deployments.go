package world

import (
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// Deployment records that a manifest was made the world's catalog. The world keeps every such record.
type Deployment struct {
	// Number counts the world's deployments from 1, and Seq is that of the deployment's event.
	Number int64
	Seq    uint64
	// Digest identifies the manifest's files.
	Digest  string
	Version int64
	Source  ManifestSource
	Actor   string
	// Restores is the number of the deployment that a rollback has brought back, or 0.
	Restores int64
	// AtMicros is no part of the state hash, so that two worlds which have done the same things have the same hash.
	AtMicros int64
}

// IsLive reports whether the deployment was made on a running world, and not by a start.
func (d Deployment) IsLive() bool { return d.Source == SourceAPI || d.Source == SourceWatch }

// deploymentTimeBytes is the size of the time with which a row of deploymentTable begins.
const deploymentTimeBytes = 8

func (d Deployment) encode() []byte {
	row := binary.LittleEndian.AppendUint64(nil, uint64(d.AtMicros))
	row = appendNumbers(row, int64(d.Seq), d.Version, d.Restores)
	for _, text := range [...]string{d.Digest, string(d.Source), d.Actor} {
		row = codec.AppendString(row, text)
	}
	return row
}

func decodeDeployment(key, row []byte) Deployment {
	r := codec.NewReader(row)
	return Deployment{
		Number:   readNumberKey(key),
		AtMicros: int64(r.Fixed()),
		Seq:      r.Uint(),
		Version:  r.Int(),
		Restores: r.Int(),
		Digest:   string(r.Bytes()),
		Source:   ManifestSource(r.Bytes()),
		Actor:    string(r.Bytes()),
	}
}

// Deployment returns the deployment that is running. Its number is 0 in a world that has had none.
func (w *World) Deployment() Deployment {
	d, _ := w.FindDeployment(w.tables[deploymentTable].Len())
	return d
}

// FindDeployment returns the deployment that has a number.
func (w *World) FindDeployment(number int64) (Deployment, bool) {
	key := numberKey(nil, number)
	row, found := w.tables[deploymentTable].Get(key)
	if !found {
		return Deployment{}, false
	}
	return decodeDeployment(key, row), true
}

// Deployments iterates over the world's deployments, the oldest first.
func (w *World) Deployments(yield func(Deployment) bool) {
	w.scan(deploymentTable, nil, func(key, row []byte) bool { return yield(decodeDeployment(key, row)) })
}

// Deployment returns what an event of the kind EventDeploy records, but for its seq. The strings alias the event's.
func (e *Event) Deployment() Deployment {
	return Deployment{
		Number:   e.Int[field.Number],
		Digest:   e.Text[field.Key],
		Version:  e.Int[field.Version],
		Source:   ManifestSource(e.Text[field.Name]),
		Actor:    e.Text[field.Owner],
		Restores: e.Int[field.Revision],
		AtMicros: e.Int[field.Time],
	}
}

func (e *Event) setDeployment(d Deployment) {
	e.SetInt(field.Number, d.Number)
	e.SetText(field.Key, d.Digest)
	e.SetInt(field.Version, d.Version)
	e.SetText(field.Name, string(d.Source))
	e.SetText(field.Owner, d.Actor)
	e.SetInt(field.Revision, d.Restores)
	e.SetInt(field.Time, d.AtMicros)
}

// applyDeploy replaces the catalog with the event's value, and records the deployment. The event's blob has the
// listing of the deployment's files, and then those of their pieces that no earlier event has stored.
func (w *World) applyDeploy(e *Event) error {
	d := e.Deployment()
	d.Seq = w.seq
	if d.Number != w.tables[deploymentTable].Len()+1 {
		return errors.New("the deployment is out of turn")
	}
	r := codec.NewReader(codec.Unview(e.Text[field.Blob]))
	listing := r.Bytes()
	for len(r.Rest()) > 0 {
		if err := w.putPiece(r.Bytes()); err != nil {
			return err
		}
	}
	if err := errors.Join(r.Err(), w.checkListing(listing)); err != nil {
		return err
	}
	if err := w.applyCatalog(e); err != nil {
		return err
	}
	w.put(deploymentTable, numberKey(nil, d.Number), d.encode())
	w.keepFiles(d.Number, listing)
	return nil
}
