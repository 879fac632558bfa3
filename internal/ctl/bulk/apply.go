package bulk

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

const (
	// writers is two, so that one builds a batch while the server runs the other's.
	writers = 2
	// A batch has about batchEntries, so that a live world's other callers do not wait long behind it.
	batchEntries = 4000

	// The server's limits on a transaction, less what the record needs.
	maxTxOps        = world.MaxOps - 1
	maxTxEvents     = world.MaxEvents - world.MaxOps
	maxTxBytes      = world.MaxTxBytes - world.MaxDocBytes - 1<<10
	maxTxEventBytes = world.MaxEventBytes - world.MaxDocBytes - 1<<10

	// opBytes is more than an op, an event or a mark takes beside its texts.
	opBytes = 100
	// escapeFactor is the most that JSON lengthens a text.
	escapeFactor = 6
)

// cost is no less than what entries take of each limit on a transaction.
type cost struct{ ops, bytes, markBytes, events, eventBytes, scans int64 }

func (c cost) plus(d cost) cost {
	return cost{c.ops + d.ops, c.bytes + d.bytes, c.markBytes + d.markBytes, c.events + d.events, c.eventBytes + d.eventBytes, c.scans + d.scans}
}

func (c cost) fits() bool {
	return c.ops <= maxTxOps && c.bytes <= maxTxBytes && c.markBytes <= world.MaxDocBytes &&
		c.events <= maxTxEvents && c.eventBytes <= maxTxEventBytes && c.scans <= world.MaxStacksScanned
}

func (im *Import) costOf(e *entry, id string) cost {
	names := int64(len(id) + len(e.container) + len(e.name) + len(e.slot))
	text := int64(len(e.text))
	c := cost{ops: 1, markBytes: opBytes + 2*int64(len(e.container)+len(e.name)), scans: int64(e.scans)}
	if e.apart || e.part == partContainer {
		c.ops = 2
	}
	c.events = c.ops
	if e.part == partItem {
		// Beside the stacks that it opens, a large row may top up those that are there.
		c.events += stacksOf(e.amount, im.kinds.byName[e.name]) - 1
		if !e.apart && e.slot == "" {
			c.events += min(c.scans, e.amount, world.MaxOps)
		}
	}
	c.eventBytes = c.events * (opBytes/2 + names + text)
	c.bytes = c.ops*(opBytes+4*names) + escapeFactor*text
	if c.bytes > maxTxBytes {
		op, _ := client.MarshalOp(e.appendOps(nil, id)[0]) // its JSON has been read
		c.bytes = int64(len(op))
	}
	return c
}

// step is a transaction that brings the first of an account's entries.
type step struct {
	*account
	count int
	from  []place // of each op
}

func (im *Import) nextStep(a *account) (step, client.Tx) {
	s := step{account: a}
	var ops []client.Op
	var marks []string
	for spent := (cost{}); s.count < len(a.entries); s.count++ {
		e := &a.entries[s.count]
		spent = spent.plus(im.costOf(e, a.id))
		if !spent.fits() && s.count > 0 {
			break
		}
		// A container that a row only needs is not recorded, so that a line can describe it later.
		ops = e.appendOps(ops, a.id)
		if e.part != partContainer || !e.row {
			marks = append(marks, e.mark())
		}
		for len(s.from) < len(ops) {
			s.from = append(s.from, e.place)
		}
	}
	// The once stops a second run that planned at the same time, and holds even if the record is deleted.
	return s, client.Tx{
		Once: "import:" + im.options.Name + ":" + strconv.Itoa(a.records) + ":" + a.id, Reason: "import",
		Ops: append(ops, client.PutDoc{Account: a.id, Name: im.recordName(a.records), Value: marks, IfVersion: new(int64)}),
	}
}

// Apply imports what Check found to be new. A refusal, by a world that has changed since, is a fault in the Report.
func (im *Import) Apply(ctx context.Context) error {
	var batches [][]*account
	size := batchEntries
	for _, a := range im.accounts {
		if len(a.entries) == 0 {
			continue
		}
		if size >= batchEntries {
			batches = append(batches, nil)
			size = 0
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], a)
		size = size + len(a.entries)
	}
	return inParallel(ctx, writers, len(batches), func(ctx context.Context, i int) (err error) {
		for todo := batches[i]; len(todo) > 0 && err == nil; {
			todo, err = im.applyOnce(ctx, todo)
		}
		return err
	})
}

// applyOnce makes one transaction for each account, and returns those that need another. That waits
// for the answer to this one, so that whoever writes a record has seen all those before it.
func (im *Import) applyOnce(ctx context.Context, accounts []*account) (unfinished []*account, failure error) {
	steps := make([]step, len(accounts))
	txs := make([]client.Tx, len(accounts))
	for i, a := range accounts {
		steps[i], txs[i] = im.nextStep(a)
	}
	var rows int64
	for i, outcome := range im.client.DoBatch(ctx, txs) {
		s := steps[i]
		switch refusal, _ := errors.AsType[*client.Error](outcome.Err); {
		case outcome.Err == nil:
			rows += countRows(s.entries) - countRows(s.entries[s.count:])
			s.entries = s.entries[s.count:]
			s.records = s.records + 1
			if len(s.entries) > 0 {
				unfinished = append(unfinished, s.account)
			}
		case refusal.Code == client.ErrAlreadyDone:
			im.fault(s.entries[0].place, "another run has imported rows of %s meanwhile, so run this again; or its document %s was deleted", s.id, im.recordName(s.records))
		case refusal.Seq == 0:
			failure = fmt.Errorf("import %s: %w", s.id, outcome.Err)
		case refusal.Op >= 0 && refusal.Op < len(s.from):
			im.fault(s.from[refusal.Op], "%v", refusal)
		default:
			im.fault(s.entries[0].place, "%v", refusal)
		}
	}
	im.advance("importing", &im.report.Imported, rows, im.report.New)
	return unfinished, failure
}
