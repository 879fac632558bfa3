package revert

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// step is one change to money, to an item, to a row or to a hold.
type step struct {
	history.Change
	seq   uint64   // of the change's own event
	txSeq uint64   // of its transaction
	onces []string // of its transaction
}

// touches reports whether the step gives to an account, takes from it, or changes a row of its own.
func (s *step) touches(account string) bool {
	return history.AccountOf(s.From) == account || history.AccountOf(s.To) == account || s.TouchesRowOf(account)
}

const (
	// stepBytes is roughly the memory that a chosen step takes.
	stepBytes = 400
	// moveBytes is roughly the memory that a move takes, with the parcel that is traced through it.
	moveBytes = 400
)

// record is the value of a revert's first change. It is stored, and tells later reverts what that revert did.
type record struct {
	// Undone are the seqs of the changes that the revert undid.
	Undone []uint64 `json:"undone"`
	// Remade says which destroyed stacks the revert's create_item ops stand for, in the order of those ops.
	Remade []remake `json:"remade,omitempty"`
}

// remake is the id of a destroyed stack, followed by the quantity of it that a revert created again.
type remake [2]int64

func (r remake) stack() int64    { return r[0] }
func (r remake) quantity() int64 { return r[1] }

var errTooMany = refused("it chooses over %d changes, or follows items through over %d: "+
	"give a later since, or fewer seqs", maxChosen, maxTrail)

// choose selects the changes to undo. It reads the journal from the first of them, and follows the items from there.
func (p *planner) choose(ctx context.Context) error {
	after, escrows, err := p.findScope(ctx)
	if err != nil {
		return err
	}
	charged := p.Meter.Used()
	if err := p.readJournal(ctx, after, escrows); err != nil {
		return err
	}

	if len(p.undone) > 0 {
		// The trail depends on all that earlier reverts undid, which is known only after one pass.
		p.Meter.Remove(p.Meter.Used() - charged)
		p.chosen = nil
		p.trail = nil
		p.followed = map[int64]bool{}
		p.rows = map[rowID]*rowTrail{}
		if err := p.readJournal(ctx, after, escrows); err != nil {
			return err
		}
	}
	p.dropUndone()
	return nil
}

// readJournal makes one pass over the transactions after a seq, and fills p.chosen, p.trail, p.rows and
// p.undone.
func (p *planner) readJournal(ctx context.Context, after uint64, escrows escrowLives) error {
	// Seqs are deleted from these sets as they are met, so any that remain were given by mistake.
	named := setOf(p.Seqs)
	except := setOf(p.Except)

	clear(p.endedHolds)
	var steps []*step
	err := p.Journal.Each(after, p.Journal.End.Seq, func(tx *replay.Committed) error {
		steps = steps[:0]
		earlierRevert, err := readSteps(tx, func(s *step) { steps = append(steps, s) })
		if earlierRevert != nil {
			maps.Copy(p.undone, setOf(earlierRevert.Undone))
		}

		isNamed := named[tx.Seq]
		isExcepted := except[tx.Seq]
		delete(except, tx.Seq)
		if len(steps) > 0 {
			delete(named, tx.Seq)
		}

		inPeriod := p.Account != "" && earlierRevert == nil && !time.UnixMicro(tx.TimeMicros).Before(p.Since)
		chosenBefore := len(p.chosen)
		trailBefore := len(p.trail)
		rowBytes := 0
		for _, s := range steps {
			ofAccount := inPeriod && s.touches(p.Account)
			inEscrow := escrows.covers(s.From, tx.Seq) || escrows.covers(s.To, tx.Seq)
			isRequested := isNamed || ofAccount || inEscrow
			isWanted := isRequested && !isExcepted && s.seq >= p.firstSeq
			switch {
			case s.Table != "":
				rowBytes += p.followRow(s, isWanted, earlierRevert != nil)
			case s.Hold != "":
				p.followHold(s, isWanted, isNamed)
			default:
				p.follow(s, isWanted, earlierRevert)
			}
		}
		// A transaction that straddles firstSeq gets no note, since the next part of the revert undoes the rest.
		if len(steps) > 0 && steps[0].seq >= p.firstSeq {
			p.noteOneSided(steps, p.chosen[chosenBefore:])
		}

		if len(p.chosen) > maxChosen || len(p.trail) > maxTrail {
			return errTooMany
		}
		keptBytes := (len(p.chosen)-chosenBefore)*stepBytes + (len(p.trail)-trailBefore)*moveBytes + rowBytes
		return cmp.Or(err, ctx.Err(), p.Meter.Add(keptBytes))
	})
	if err != nil {
		return err
	}

	maps.Copy(named, except)
	if len(named) > 0 {
		return refused("seq %d is not that of a transaction which moved money or items, or changed rows, in that time: "+
			"worldctl history shows them", slices.Min(slices.Collect(maps.Keys(named))))
	}
	return nil
}

func setOf(seqs []uint64) map[uint64]bool {
	set := map[uint64]bool{}
	for _, seq := range seqs {
		set[seq] = true
	}
	return set
}

// readSteps calls fn with each of a transaction's changes to money, items, rows or holds. If the transaction is a
// revert, readSteps also returns its record.
func readSteps(tx *replay.Committed, fn func(*step)) (r *record, _ error) {
	seq := tx.Seq - tx.SeqCount()
	onces := tx.Onces()
	err := history.EachChangeAtSource(tx, func(c *world.Change) error {
		seq++
		if c.Op == "revert" {
			r = new(record)
			return json.Unmarshal([]byte(c.Value), r)
		}
		if c.InLedger && (c.Currency != "" || c.Item != 0 || c.Table != "" || world.IsHold(c.Holder)) {
			c.Attrs = "" // attrs can be large, and the few that a plan needs are looked up later
			fn(&step{Change: history.CopyChange(c), seq: seq, txSeq: tx.Seq, onces: onces})
		}
		return nil
	})
	return r, err
}

// Undone returns the seqs of the changes that a transaction undid, if it is a revert.
func Undone(tx *replay.Committed) ([]uint64, error) {
	if !strings.HasPrefix(tx.Reason, Reason) {
		return nil, nil
	}
	r, err := readSteps(tx, func(*step) {})
	if r == nil {
		return nil, err
	}
	return r.Undone, err
}

// follow adds a step to p.chosen if it is to be undone, and to the trail if it touches a followed stack.
// earlierRevert is the record of the step's transaction, if that is a revert.
func (p *planner) follow(s *step, isRequested bool, earlierRevert *record) {
	// A move within one party, such as rearranging a bag, leaves nothing to undo.
	chosen := isRequested && (s.From == "" || s.To == "" || p.party(s.From) != p.party(s.To))
	if chosen {
		p.chosen = append(p.chosen, s)
	}
	if s.Item == 0 {
		return
	}

	m := move{
		op:       s.Op,
		from:     s.Item,
		to:       s.Arrival(),
		quantity: s.Quantity,
		seq:      s.seq,
		txSeq:    s.txSeq,
		holder:   s.From,
		receiver: s.To,
		kind:     s.Kind,
		chosen:   chosen,
		isRevert: earlierRevert != nil && s.From != s.To, // the release of a hold takes nothing back
	}
	if s.Op == "create_item" {
		m.from = 0
		if earlierRevert != nil && !chosen {
			p.followRemade(m, earlierRevert)
			return
		}
	}
	p.extendTrail(m)
}

// followRemade adds an earlier revert's creation to the trail, as one move for each destroyed stack that it stands
// for. It uses up the matching entries of r.Remade.
func (p *planner) followRemade(m move, r *record) {
	for left := m.quantity; left > 0 && len(r.Remade) > 0; {
		next := r.Remade[0]
		m.from = -next.stack()
		m.quantity = min(left, next.quantity())
		left -= m.quantity
		r.Remade[0] = remake{next.stack(), next.quantity() - m.quantity}
		if r.Remade[0].quantity() == 0 {
			r.Remade = r.Remade[1:]
		}
		if left > 0 {
			p.extendTrail(m)
		}
	}
	p.extendTrail(m)
}

// extendTrail follows the stacks of a move that is not clean, and keeps any move into a followed stack.
func (p *planner) extendTrail(m move) {
	source := m.source()
	m.clean = !m.chosen && !p.undone[m.seq] && !p.followed[source]
	if !m.clean {
		p.followed[m.to] = true
		p.followed[source] = source != 0
	}
	if p.followed[m.to] {
		p.trail = append(p.trail, m)
	}
}

// noteOneSided warns of a deal that is undone for only one of its sides. The steps are those of one transaction.
func (p *planner) noteOneSided(all, chosen []*step) {
	if len(chosen) == 0 || len(chosen) == len(all) {
		return
	}
	isChosen := map[*step]bool{}
	partners := map[string]bool{}
	for _, s := range chosen {
		isChosen[s] = true
		partners[history.AccountOf(s.From)] = true
		partners[history.AccountOf(s.To)] = true
	}

	for _, s := range all {
		if s.Table != "" && !isChosen[s] {
			p.note("Seq %d made other changes to the table %s, which stay. To undo all of it, name that seq too.",
				s.txSeq, s.Table)
		}
		from := history.AccountOf(s.From)
		to := history.AccountOf(s.To)
		if isChosen[s] || from == to || s.Hold != "" {
			continue
		}
		for _, account := range []string{from, to} {
			if partners[account] && account != "" && !p.IsSystem(account) {
				p.note("Seq %d made other changes to %s, which stay. To undo all of it, name that seq too.", s.txSeq, account)
			}
		}
	}
}

// dropUndone drops the chosen changes that an earlier revert has undone.
func (p *planner) dropUndone() {
	all := len(p.chosen)
	p.chosen = slices.DeleteFunc(p.chosen, func(s *step) bool { return p.undone[s.seq] })
	if len(p.chosen) < all {
		p.note("An earlier revert has undone %d of the %d changes.", all-len(p.chosen), all)
	}
}

// recordChosen enters the chosen changes in the plan.
func (p *planner) recordChosen() {
	for i, s := range p.chosen {
		p.record.Undone = append(p.record.Undone, s.seq)
		if i > 0 && p.chosen[i-1].txSeq == s.txSeq {
			continue
		}
		p.plan.Transactions++
		for _, once := range s.onces {
			p.plan.Receipts = append(p.plan.Receipts, Receipt{Seq: s.txSeq, Once: once})
		}
	}
}
