package world

import (
	"bytes"
	"errors"

	"github.com/worlddb/worldd/world/field"
)

// ErrKeyConflict reports a key that an earlier, different request used.
var ErrKeyConflict = errors.New("this key was used for another request")

// largeTxBytes is the size of events above which a transaction's answer is copied out of its batch.
const largeTxBytes = 64 << 10

// Execute decides a request on a working world, and appends the transaction to batch. If the request's key already has
// an answer, it returns that answer and appends nothing. A refusal is an answer too, and is recorded under the key.
//
// The answer holds only once everything that was appended so far is committed. After an error nothing has changed.
func (w *World) Execute(req *Request, cold Cold, batch []byte) ([]byte, Answer, error) {
	return w.ExecuteWithin(AnyWork, req, cold, batch)
}

// ExecuteWithin is Execute with an allowance of work. It returns ErrOverAllowance for a request that needs more.
func (w *World) ExecuteWithin(work int, req *Request, cold Cold, batch []byte) ([]byte, Answer, error) {
	keyRow, err := w.getCold(cold, coldKey, req.Key)
	if err != nil {
		return batch, Answer{}, err
	}
	if len(keyRow) > 0 && !IsForgotten([]byte{coldKey}, keyRow, w.KeyFloor()) {
		answer, err := w.earlierAnswer(req, keyRow)
		return batch, answer, err
	}
	if req.IssuedAt != 0 {
		if err := w.checkKeyDate(req); err != nil {
			return batch, Answer{}, err
		}
	}

	t := w.startTxn(cold)
	if err := t.decide(req, work); err != nil {
		return batch, Answer{}, err
	}

	tx := Transaction{
		Key:        req.Key,
		Once:       req.Once,
		Reason:     req.Reason,
		Actor:      req.Actor,
		Meta:       req.Meta,
		IssuedAt:   req.IssuedAt,
		hash:       req.hash,
		answer:     t.answer,
		eventCount: w.seq - w.txStart,
		events:     t.events,
		notices:    t.notices,
	}
	if first := &req.Ops[0]; tx.Reason == "" && first.Spec.Name == "call" {
		tx.Reason = first.Text[field.Command]
	}
	w.finish(&tx)

	start := len(batch)
	batch = tx.encode(batch)
	if len(tx.events) > largeTxBytes {
		// An answer that aliased the batch would keep all of it in memory for as long as the caller has the answer.
		return batch, Answer{Seq: w.seq, body: bytes.Clone(tx.answer)}, nil
	}
	_, err = tx.Decode(batch[start:]) // so that the answer aliases the batch, and not t's reused buffer
	return batch, tx.Answer(w.seq), err
}

// earlierAnswer returns the answer in the row of a key that has been used. It returns ErrKeyConflict unless req is a
// retry of the request that used the key.
func (w *World) earlierAnswer(req *Request, keyRow []byte) (Answer, error) {
	w.txn.work += 1 + len(keyRow)/eventBytesPerWork
	hash, answer, err := decodeKeyRow(keyRow)
	if err == nil && hash != req.hash {
		return answer, ErrKeyConflict
	}
	return answer, err
}

// decide runs a request within an allowance of work, and leaves its results or its refusal in t.answer.
// An error means that there is nothing to record, and that the key stays unused.
func (t *Txn) decide(req *Request, work int) error {
	before := t.counters
	workBefore := t.work
	t.allow(work)
	err := t.run(req)
	t.work = max(t.work, workBefore+len(req.Ops)) // an op that changes nothing takes time too
	t.addToTotals()
	if t.overAllowance {
		err = ErrOverAllowance // even if a handler has ignored that error
	}
	if err == nil {
		return nil
	}
	t.rollback(before)
	return t.recordRefusal(req, err)
}

// recordRefusal makes err the transaction's answer, if it is a refusal that the key should keep.
// Otherwise it returns the error for the caller of Execute.
func (t *Txn) recordRefusal(req *Request, err error) error {
	refusal, isRefusal := errors.AsType[*Refusal](err)
	if !isRefusal {
		return err
	}
	if account := req.loneDeletion(); account != "" && t.deleting && refusal.Code == "too_complex" {
		return &TooLargeToDelete{Account: account}
	}
	// The refusal of a restore list's line is not recorded. Its key is the original transaction's, so an answer under
	// that key must mean that the original has been repeated.
	if req.Exact && !req.RepeatsRefusal() {
		return err
	}
	t.events = t.events[:0]
	t.notices = t.notices[:0]
	t.answer = refusal.encode(t.answer[:0], t.opIndex)
	return nil
}

// run checks a request's once key, runs its ops in order, and appends the result of each to t.answer.
func (t *Txn) run(req *Request) error {
	t.once = req.Once
	if req.Once != "" {
		if err := t.checkOnce(req.Once); err != nil {
			return err
		}
	}
	for i := range req.Ops {
		op := &req.Ops[i]
		t.opIndex = i
		t.result = Result{Items: t.result.Items[:0]}
		if err := op.Spec.run(t, &op.Record); err != nil {
			return err
		}
		t.answer = t.result.encode(t.answer)
		t.firstLots = append(t.firstLots, Lot{})
		if len(t.result.Items) > 0 {
			t.firstLots[i] = t.result.Items[0]
		}
	}
	return t.checkEndState(0, 0)
}

// executeInternal applies one event of hibernation or of the catalog, which the server makes for itself.
// It appends the event to batch as a transaction with no key.
func (t *Txn) executeInternal(e *Event, batch []byte) ([]byte, error) {
	before := t.counters
	tx := Transaction{Reason: "hibernation", Actor: "worldd", eventCount: 1, events: e.encode(t.events)}
	switch e.Kind {
	case EventCatalog:
		tx.Reason = "manifest"
	case EventDeploy:
		tx.Reason = "deploy"
		tx.Actor = e.Deployment().Actor
	}
	if err := t.apply(e); err != nil {
		t.rollback(before)
		return batch, err
	}
	t.work += 1 + len(t.undoLog)/2
	t.finish(&tx)
	return tx.encode(batch), nil
}

// Run decides a transaction that has no key, such as a system's, by calling run. It appends the transaction to batch
// unless it did nothing. After any error, including a refusal, nothing has changed.
func (w *World) Run(reason, actor string, cold Cold, batch []byte, run func(*Txn) error) ([]byte, error) {
	t := w.startTxn(cold)
	before := w.counters
	err := run(t)
	if err == nil {
		err = t.checkEndState(0, 0)
	}
	t.addToTotals()
	if err != nil {
		w.rollback(before)
		return batch, err
	}
	if len(t.events)+len(t.notices) == 0 {
		return batch, nil
	}
	tx := Transaction{Reason: reason, Actor: actor, eventCount: w.seq - w.txStart, events: t.events, notices: t.notices}
	w.finish(&tx)
	return tx.encode(batch), nil
}
