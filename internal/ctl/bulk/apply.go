package bulk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

const (
	// writers is 2, so that one goroutine builds a batch while the server runs the other's.
	writers = 2
	// batchEntries is roughly how many entries a batch has. It is small enough that a live world's other callers do
	// not wait long behind a batch.
	batchEntries = 4000

	// These are the server's limits on a transaction, less what its record needs.
	maxTxOps        = world.MaxOps - 1
	maxTxEvents     = world.MaxEvents - world.MaxOps
	maxTxBytes      = world.MaxTxBytes - world.MaxDocBytes - 1<<10
	maxTxEventBytes = world.MaxEventBytes - world.MaxDocBytes - 1<<10

	// opBytes is an upper bound on the size of an op, an event or a mark, not counting its strings.
	opBytes = 100
	// escapeFactor is the most by which JSON's escapes lengthen a string.
	escapeFactor = 6
)

// cost is an upper bound on how much some entries use of each limit on a transaction.
type cost struct{ ops, bytes, markBytes, events, eventBytes, scans int64 }

func (c cost) plus(d cost) cost {
	c.ops += d.ops
	c.bytes += d.bytes
	c.markBytes += d.markBytes
	c.events += d.events
	c.eventBytes += d.eventBytes
	c.scans += d.scans
	return c
}

func (c cost) fits() bool {
	requestFits := c.ops <= maxTxOps && c.bytes <= maxTxBytes && c.markBytes <= world.MaxDocBytes
	eventsFit := c.events <= maxTxEvents && c.eventBytes <= maxTxEventBytes
	return requestFits && eventsFit && c.scans <= world.MaxStacksScanned
}

func (im *Import) costOf(e *entry, id string) cost {
	names := int64(len(id) + len(e.container) + len(e.name) + len(e.slot) + len(e.holdName()))
	text := int64(len(e.text))
	c := cost{ops: 1, markBytes: opBytes + 2*int64(len(e.container)+len(e.name)), scans: int64(e.scans)}
	if e.keepApart || e.part == partContainer {
		c.ops = 2
	}
	c.events = c.ops
	if e.part == partItem {
		// Besides creating new stacks, a large row may top up the existing ones.
		c.events += stacksOf(e.amount, im.kinds.byName[e.name]) - 1
		if !e.keepApart && e.slot == "" {
			c.events += min(c.scans, e.amount, world.MaxOps)
		}
	}
	if e.part == partHold || e.part == partRelease {
		// Each stack moves by an event of its own, which names two holders.
		c.events += max(e.hold.stacks, 1)
		c.scans += e.hold.stacks
		names += int64(len(id))
	}
	c.eventBytes = c.events * (opBytes/2 + names + text)
	c.bytes = c.ops*(opBytes+4*names) + escapeFactor*text
	if c.bytes > maxTxBytes {
		// The bound is too coarse here, so measure the op. Its JSON has been parsed, so this cannot fail.
		op, _ := client.MarshalOp(e.appendOps(nil, id, im.now())[0])
		c.bytes = int64(len(op))
	}
	return c
}

// step is one transaction of an import. It imports the first count of an account's remaining entries.
type step struct {
	*account
	count int
	from  []sourceLine // where each op comes from
}

// nextStep builds a transaction from as many of an account's remaining entries as fit, and at least one.
func (im *Import) nextStep(a *account) (step, client.Tx) {
	s := step{account: a}
	var ops []client.Op
	var marks []string
	var spent cost
	now := im.now()
	for s.count < len(a.entries) {
		unit := a.entries[s.count:][:unitLength(a.entries[s.count:])]
		for i := range unit {
			spent = spent.plus(im.costOf(&unit[i], a.id))
		}
		// A container's capacity is checked at the end of a transaction that adds to it, so releases need another.
		beginsReleases := unit[0].part == partRelease && a.entries[0].part != partRelease
		if beginsReleases || (!spent.fits() && s.count > 0) {
			break
		}
		s.count += len(unit)
		for i := range unit {
			e := &unit[i]
			ops = e.appendOps(ops, a.id, now)
			if e.isRecorded() {
				marks = append(marks, e.mark())
			}
			for len(s.from) < len(ops) {
				s.from = append(s.from, e.sourceLine)
			}
		}
	}

	record := client.PutDoc{Account: a.id, Name: im.recordName(a.importedTxs), Value: marks, IfVersion: new(int64)}
	// The once stops a second run that was planned at the same time, and holds even if the record is deleted.
	once := "import:" + im.options.Name + ":" + strconv.Itoa(a.importedTxs) + ":" + a.id
	return s, client.Tx{Key: undatedKey(), Once: once, Reason: "import", Ops: append(ops, record)}
}

// undatedKey returns a random key that has no date, so that no clock or window can fail a long import.
func undatedKey() string { return "import:" + rand.Text() }

// Apply imports what Check found to be new. If the world has changed since and refuses a row, that is a fault in the
// Report.
func (im *Import) Apply(ctx context.Context) error {
	// The accounts come first, since they may own rows.
	if err := im.applyAccounts(ctx); err != nil {
		return err
	}
	return im.applyRows(ctx)
}

func (im *Import) applyAccounts(ctx context.Context) error {
	batches := im.batches()
	return inParallel(ctx, writers, len(batches), func(ctx context.Context, i int) (err error) {
		for todo := batches[i]; len(todo) > 0 && err == nil; {
			todo, err = im.applyRound(ctx, todo)
		}
		return err
	})
}

// batches groups the accounts that have something to import.
func (im *Import) batches() [][]*account {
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
		last := len(batches) - 1
		batches[last] = append(batches[last], a)
		size += len(a.entries)
	}
	return batches
}

// applyRound submits one transaction for each account, and returns the accounts that need another. An account's next
// transaction waits for the answer to this one, so whoever writes a record has seen all the earlier records.
func (im *Import) applyRound(ctx context.Context, accounts []*account) (unfinished []*account, failure error) {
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
			s.importedTxs++
			if len(s.entries) > 0 {
				unfinished = append(unfinished, s.account)
			}
		case refusal.Code == client.ErrAlreadyDone:
			im.fault(s.entries[0].sourceLine, "another run has imported rows of %s meanwhile, "+
				"so run this again; or its document %s was deleted", s.id, im.recordName(s.importedTxs))
		case refusal.Seq == 0:
			failure = fmt.Errorf("import %s: %w", s.id, outcome.Err)
		case refusal.Op >= 0 && refusal.Op < len(s.from):
			im.fault(s.from[refusal.Op], "%v", refusal)
		default:
			im.fault(s.entries[0].sourceLine, "%v", refusal)
		}
	}
	im.advance("importing", &im.report.Imported, rows, im.report.New)
	return unfinished, failure
}
