package world

import (
	"encoding/json"
	"iter"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// DeploymentPlan is a deployment whose slow work has been done on a snapshot, so that little is left to do on the
// working world. It holds only until another catalog is stored.
type DeploymentPlan struct {
	// Deployment is what the world will record. ExecuteDeployment fills in its seq and its time.
	Deployment Deployment

	next  Catalog // with its maps' chunks
	value []byte
	index *catalogIndex // decoded from value
	// blob is that of the deployment's event. It has the first of the pieces that the world lacks, which are usually all.
	blob []byte
	// pieces has the others, each as the blob of an event of its own.
	pieces [][]byte
	unique *uniqueCheck
}

// PlanDeployment prepares to make next, which Revise returned, the catalog. Of d, it uses Source, Actor and Restores.
// Files that are beyond the limits of a deployment are not kept.
func (w *World) PlanDeployment(next Catalog, d Deployment) (plan *DeploymentPlan, err error) {
	plan = &DeploymentPlan{next: next}
	plan.value, err = json.Marshal(next)
	if err != nil {
		return nil, err
	}
	plan.index, err = decodeCatalog(plan.value)
	if err != nil {
		return nil, err
	}
	plan.unique = w.newUniqueCheck(plan.index)

	plan.blob = codec.AppendString(nil, "")
	switch {
	case next.Files == nil:
		d.Digest = shortHash(plan.value)
	case next.Files.CheckSize() != nil:
		d.Digest = next.Files.Digest()
	default:
		d.Digest = plan.addFiles(w, next.Files)
	}
	d.Number = w.Deployment().Number + 1
	d.Version = next.Version
	plan.Deployment = d
	return plan, nil
}

// addFiles adds the listing of some files, and their pieces that the world lacks. It returns the files' digest.
func (p *DeploymentPlan) addFiles(w *World, files *Files) (digest string) {
	var inEvent []byte
	added := map[string]bool{}
	listing := files.cut(func(sum string, piece []byte) {
		if added[sum] || w.hasPiece([]byte(sum)) {
			return
		}
		added[sum] = true
		if blob := append([]byte(sum), compress(piece)...); len(inEvent)+len(blob) <= pieceBytes {
			inEvent = codec.AppendString(inEvent, codec.View(blob))
		} else {
			p.pieces = append(p.pieces, blob)
		}
	})
	p.blob = append(codec.AppendString(nil, codec.View(listing)), inEvent...)
	return shortHash(listing)
}

// Steps iterates over steps that store the files and the map chunks which a working world lacks. Each step is to be run
// in a transaction of its own. What they store is unused until ExecuteDeployment, so a leader may fail between steps.
func (p *DeploymentPlan) Steps(w *World) iter.Seq[func(*Txn) error] {
	return func(yield func(func(*Txn) error) bool) {
		for _, piece := range p.pieces {
			if !yield(func(t *Txn) error { return t.emitPiece(codec.View(piece)) }) {
				return
			}
		}
		w.NewChunks(p.next)(yield)
	}
}

// AddsUniqueIndex reports whether CheckRows has anything to check.
func (p *DeploymentPlan) AddsUniqueIndex() bool { return len(p.unique.keys) > 0 }

// CheckRows returns an error if the rows of w break a unique index that the deployment adds. w is a working world that
// the caller holds, or a snapshot of one. Each call after the first reads only the rows that have changed since.
func (p *DeploymentPlan) CheckRows(w *World) error { return p.unique.update(w) }

// ExecuteDeployment switches a working world to a plan whose steps have been run, and appends that transaction to
// batch. After an error nothing has changed.
func (w *World) ExecuteDeployment(p *DeploymentPlan, batch []byte) ([]byte, error) {
	if err := w.CheckMaps(p.next); err != nil {
		return batch, err
	}
	if err := p.CheckRows(w); err != nil {
		return batch, err
	}

	p.Deployment.Seq = w.seq + 1
	p.Deployment.AtMicros = w.now().UnixMicro()
	t := w.startTxn(nil)
	e := t.newEvent(EventDeploy)
	e.setDeployment(p.Deployment)
	e.SetText(field.Value, codec.View(p.value))
	e.SetText(field.Blob, codec.View(p.blob))
	w.plannedCatalog = p.index
	defer func() { w.plannedCatalog = nil }()
	batch, err := t.executeInternal(e, batch)
	if err == nil {
		w.adoptUniqueKeys(p.unique)
	}
	return batch, err
}
