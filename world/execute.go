package world

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// ErrKeyConflict reports a key that an earlier, different request used.
var ErrKeyConflict = errors.New("this key was used for another request")

const largeTxBytes = 64 << 10

// Txn is the transaction that Execute has in hand. Its slices are reused.
type Txn struct {
	*World
	cold             Cold
	opIndex          int
	result           Result
	firstLots        []Lot // what each op gave first, for "$0"
	answer           []byte
	events           []byte
	notices          []byte
	body             []byte
	once             string // the request's
	reverting        bool
	stacksScanned    int
	changedHolders   []changedHolder
	savepointHolders int // where those of the innermost savepoint begin
	slotUses         []slotUse
	sources          []stack

	bounds        bounds
	hasAllowance  bool // the bounds are an allowance, and not the limits
	overAllowance bool
	deleting      bool // it is dropping what an account has
	// These are running totals over all transactions.
	work, bytes int
}

func (w *World) startTxn(cold Cold) *Txn {
	w.begin()
	t := &w.txn
	t.World = w
	t.cold = cold
	t.opIndex = -1
	t.stacksScanned = 0
	t.savepointHolders = 0
	t.firstLots = t.firstLots[:0]
	t.events = t.events[:0]
	t.changedHolders = t.changedHolders[:0]
	t.slotUses = t.slotUses[:0]
	t.answer = append(t.answer[:0], answerSuccess)
	t.notices = t.notices[:0]
	t.once = ""
	t.reverting = false
	t.bounds = txLimits
	t.hasAllowance = false
	t.overAllowance = false
	t.deleting = false
	return t
}

// Execute decides a request on a working world. Unless its key has an answer already,
// it appends the transaction to batch. The answer holds only once everything that
// was appended so far is committed. After an error nothing has changed.
func (w *World) Execute(req *Request, cold Cold, batch []byte) ([]byte, Answer, error) {
	return w.ExecuteWithin(AnyWork, req, cold, batch)
}

// ExecuteWithin is Execute, but gives ErrOverAllowance for a request that needs more than an amount of work.
func (w *World) ExecuteWithin(work int, req *Request, cold Cold, batch []byte) ([]byte, Answer, error) {
	row, err := w.getCold(cold, coldKey, req.Key)
	if err != nil {
		return batch, Answer{}, err
	}
	if len(row) > 0 {
		hash, answer, err := decodeKeyRow(row)
		if err == nil && hash != req.hash {
			err = ErrKeyConflict
		}
		w.txn.work += 1 + len(row)/eventBytesPerWork
		return batch, answer, err
	}
	t := w.startTxn(cold)
	before := w.counters
	t.allow(work)
	workBefore := t.work
	err = t.run(req)
	t.work = max(t.work, workBefore+len(req.Ops)) // an op that changes nothing takes time too
	t.addToTotals()
	if t.overAllowance {
		err = ErrOverAllowance // even if a handler has passed over it
	}
	if err != nil {
		w.rollback(before)
		refused, isRefusal := errors.AsType[*Refusal](err)
		if !isRefusal {
			return batch, Answer{}, err
		}
		if account := req.loneDeletion(); account != "" && t.deleting && refused.Code == "too_complex" {
			return batch, Answer{}, &TooLargeToDelete{account}
		}
		// The refusal of a restore's line is not recorded: its key is the original's, and must mean that the once is done.
		if req.Exact && !req.RepeatsRefusal() {
			return batch, Answer{}, err
		}
		t.events, t.notices, t.answer = t.events[:0], t.notices[:0], refused.encode(t.answer[:0], t.opIndex)
	}
	tx := Tx{req.Key, req.Once, req.Reason, req.Actor, req.Meta, req.hash, t.answer, w.seq - w.txStart, t.events, t.notices}
	if first := &req.Ops[0]; tx.Reason == "" && first.Spec.Name == "call" {
		tx.Reason = first.Text[field.Command]
	}
	w.finish(&tx)
	start := len(batch)
	batch = tx.encode(batch)
	if len(tx.events) > largeTxBytes {
		// The answer would keep the whole batch in memory for as long as its caller has it.
		return batch, Answer{Seq: w.seq, body: bytes.Clone(tx.answer)}, nil
	}
	_, err = tx.Decode(batch[start:]) // so that the answer aliases the batch, not t
	return batch, tx.Answer(w.seq), err
}

// executeInternal applies one of the server's own events, and appends it to batch as a transaction with no key.
func (t *Txn) executeInternal(e *Event, batch []byte) ([]byte, error) {
	before := t.counters
	tx := Tx{Reason: "hibernation", Actor: "worldd", eventCount: 1, events: e.encode(t.events)}
	if e.Kind == EventCatalog {
		tx.Reason = "manifest"
	}
	if err := t.apply(e); err != nil {
		t.rollback(before)
		return batch, err
	}
	t.work += 1 + len(t.undoLog)/2
	t.finish(&tx)
	return tx.encode(batch), nil
}

func (t *Txn) checkOnce(once string) error {
	row, err := t.getCold(t.cold, coldOnce, once)
	if seq, n := binary.Uvarint(row); n > 0 {
		return t.refuse("already_done", "%s was done at seq %d", once, seq)
	}
	return err
}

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

// newEvent returns the one event that the transaction can be building.
func (t *Txn) newEvent(kind EventKind) *Event {
	t.event = Event{Kind: kind}
	return &t.event
}

// eventFrom begins an event with those of an op's fields that are in set.
func (t *Txn) eventFrom(kind EventKind, op *field.Record, set field.Set) *Event {
	t.event = Event{kind, *op}
	t.event.Has &= set
	return &t.event
}

// emit records an event and applies it. It applies what it decodes from the record,
// so the working world sees exactly what the committed one will.
func (t *Txn) emit(e *Event) error {
	start := len(t.events)
	t.events = e.encode(t.events)
	if t.exceeds(&t.bounds) {
		if err := t.overBounds(); err != nil {
			t.events = t.events[:start]
			return err
		}
	}
	t.work++
	r := codec.NewReader(t.events[start:])
	e.decode(&r)
	return t.apply(e)
}

// Prefetch reads the cold rows that Execute will ask for, so that the disk's
// work is done before the request has the working world to itself.
func (req *Request) Prefetch(warm func(key []byte), buf []byte) []byte {
	buf = appendColdKey(buf[:0], coldKey, req.Key)
	warm(buf)
	if req.Once != "" {
		buf = appendColdKey(buf[:0], coldOnce, req.Once)
		warm(buf)
	}
	for i := range req.Ops {
		if folded := req.Ops[i].Text[field.Folded]; folded != "" {
			buf = appendColdKey(buf[:0], coldName, folded)
			warm(buf)
		}
	}
	return buf
}
