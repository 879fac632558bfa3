package revert

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// step is a change to money or to an item.
type step struct {
	history.Change
	seq, tx uint64
	onces   []string // of its transaction
}

// These are about the memory that a chosen step takes, and a move with the parcel that is traced through it.
const (
	stepBytes = 400
	moveBytes = 400
)

// record is the value of a revert's first change, by which later ones know what it did.
type record struct {
	// Undone are the seqs of the changes.
	Undone []uint64 `json:"undone"`
	// Remade says what its creations stand for, in their order.
	Remade []remake `json:"remade,omitempty"`
}

// remake is a destroyed stack's id, and a quantity of it.
type remake [2]int64

// life is the transactions of a container, from its creation to its deletion.
type life struct{ first, last uint64 }

// choose reads the journal from the first change to undo, and follows the items from there.
func (p *planner) choose(ctx context.Context) error {
	after, escrows, err := p.bounds(ctx)
	if err != nil {
		return err
	}
	charged := p.Meter.Used()
	err = p.read(ctx, after, escrows)
	if err == nil && len(p.undone) > 0 {
		p.Meter.Remove(p.Meter.Used() - charged)
		// The trail needs all that earlier reverts have undone, which is known only now.
		p.chosen = nil
		p.trail = nil
		p.followed = map[int64]bool{}
		err = p.read(ctx, after, escrows)
	}
	if err != nil {
		return err
	}
	p.list()
	return nil
}

func (p *planner) read(ctx context.Context, after uint64, escrows map[string][]life) error {
	named := setOf(p.Seqs)
	except := setOf(p.Except)
	var steps []*step
	err := p.Journal.Each(after, p.Journal.End.Seq, func(tx *replay.Committed) error {
		whole := named[tx.Seq]
		excepted := except[tx.Seq]
		steps = steps[:0]
		delete(except, tx.Seq)
		earlier, err := readSteps(tx, func(s *step) { steps = append(steps, s) })
		if earlier != nil {
			maps.Copy(p.undone, setOf(earlier.Undone))
		}
		if len(steps) > 0 {
			delete(named, tx.Seq)
		}
		recent := p.Account != "" && earlier == nil && !time.UnixMicro(tx.TimeMicros).Before(p.Since)
		before := len(p.chosen)
		trailBefore := len(p.trail)
		for _, s := range steps {
			in := func(l life) bool { return l.first <= tx.Seq && tx.Seq <= l.last }
			mine := recent && (history.AccountOf(s.From) == p.Account || history.AccountOf(s.To) == p.Account)
			inEscrow := slices.ContainsFunc(escrows[s.From], in) || slices.ContainsFunc(escrows[s.To], in)
			p.follow(s, !excepted && s.seq >= p.firstSeq && (whole || mine || inEscrow), earlier)
		}
		if len(steps) > 0 && steps[0].seq >= p.firstSeq { // the rest of one that is undone in parts does not stay
			p.noteRest(steps, p.chosen[before:])
		}
		if len(p.chosen) > maxChosen || len(p.trail) > maxTrail {
			return errTooMany
		}
		kept := (len(p.chosen)-before)*stepBytes + (len(p.trail)-trailBefore)*moveBytes
		return cmp.Or(err, ctx.Err(), p.Meter.Add(kept))
	})
	maps.Copy(named, except)
	if err == nil && len(named) > 0 {
		return refused("seq %d is not that of a transaction which moved money or items in that time: worldctl history shows them", slices.Min(slices.Collect(maps.Keys(named))))
	}
	return err
}

var errTooMany = refused("it chooses over %d changes, or follows items through over %d: give a later since, or fewer seqs", maxChosen, maxTrail)

func setOf(seqs []uint64) map[uint64]bool {
	set := map[uint64]bool{}
	for _, seq := range seqs {
		set[seq] = true
	}
	return set
}

// readSteps returns the record of a transaction that is a revert.
func readSteps(tx *replay.Committed, fn func(*step)) (r *record, _ error) {
	seq := tx.Seq - tx.Seqs()
	onces := tx.Onces()
	err := tx.EachChange(func(c *world.Change) error {
		seq++
		if c.Op == "revert" {
			r = new(record)
			return json.Unmarshal([]byte(c.Value), r)
		}
		if c.InLedger && (c.Currency != "" || c.Item != 0) {
			c.Attrs = "" // they can be large, and the few that a plan needs are sought later
			fn(&step{Change: history.CopyChange(c), seq: seq, tx: tx.Seq, onces: onces})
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

func (p *planner) follow(s *step, chosen bool, earlier *record) {
	// Rearranging a bag is nothing to undo.
	chosen = chosen && (s.From == "" || s.To == "" || p.party(s.From) != p.party(s.To))
	if chosen {
		p.chosen = append(p.chosen, s)
	}
	if s.Item == 0 {
		return
	}
	m := move{op: s.Op, from: s.Item, to: s.Arrival(), quantity: s.Quantity, seq: s.seq, tx: s.tx, holder: s.From, receiver: s.To, kind: s.Kind, chosen: chosen, isRevert: earlier != nil}
	if s.Op == "create_item" {
		m.from = 0
	}
	for left := m.quantity; s.Op == "create_item" && earlier != nil && !chosen && left > 0 && len(earlier.Remade) > 0; {
		first := &earlier.Remade[0]
		m.from = -first[0]
		m.quantity = min(left, first[1])
		left = left - m.quantity
		first[1] = first[1] - m.quantity
		if first[1] == 0 {
			earlier.Remade = earlier.Remade[1:]
		}
		if left > 0 {
			p.extendTrail(m)
		}
	}
	p.extendTrail(m)
}

func (p *planner) extendTrail(m move) {
	source := max(m.from, -m.from)
	m.clean = !m.chosen && !p.undone[m.seq] && !p.followed[source]
	if !m.clean {
		p.followed[m.to] = true
		p.followed[source] = source != 0
	}
	if p.followed[m.to] {
		p.trail = append(p.trail, m)
	}
}

// noteRest warns of a deal that is undone for only one of its sides.
func (p *planner) noteRest(all, chosen []*step) {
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
		for _, account := range []string{history.AccountOf(s.From), history.AccountOf(s.To)} {
			if !isChosen[s] && partners[account] && account != "" && !p.IsSystem(account) && history.AccountOf(s.From) != history.AccountOf(s.To) {
				p.note("Seq %d made other changes to %s, which stay. To undo all of it, name that seq too.", s.tx, account)
			}
		}
	}
}

// list drops what an earlier revert has undone, and puts the rest in the plan.
func (p *planner) list() {
	all := len(p.chosen)
	p.chosen = slices.DeleteFunc(p.chosen, func(s *step) bool { return p.undone[s.seq] })
	if len(p.chosen) < all {
		p.note("An earlier revert has undone %d of the %d changes.", all-len(p.chosen), all)
	}
	for i, s := range p.chosen {
		p.record.Undone = append(p.record.Undone, s.seq)
		if i > 0 && p.chosen[i-1].tx == s.tx {
			continue
		}
		p.plan.Transactions++
		for _, once := range s.onces {
			p.plan.Receipts = append(p.plan.Receipts, Receipt{s.tx, once})
		}
	}
}

// asset is a currency or a stack.
type asset struct {
	currency string
	item     int64
}

// stake is what the account has put into an escrow, less what it has had from it. It has no zeros.
type stake map[asset]int64

func (s stake) plus(a asset, n int64) stake {
	if s == nil {
		s = stake{}
	}
	s[a] += n
	if s[a] == 0 {
		delete(s, a)
	}
	return s
}

// bounds returns the seq after which the changes lie, and the closed escrows in which the account has gained or lost.
// Those are undone whole, or the other side's goods would be left in a container that is gone.
func (p *planner) bounds(ctx context.Context) (after uint64, escrows map[string][]life, err error) {
	after = p.Journal.End.Seq
	escrows = map[string][]life{}
	for _, seq := range slices.Concat(p.Seqs, p.Except) {
		after = min(after, seq-1)
		if seq <= p.Journal.Oldest().Seq {
			return 0, nil, fmt.Errorf("%w: a revert cannot reach seq %d, since %s", replay.ErrGone, seq, p.Journal.WhyGone(seq, seq))
		}
	}
	if p.Account == "" {
		return after, nil, nil
	}
	journal := *p.Source.Source
	except := setOf(p.Except)
	journal.SQL = nil
	dealings := map[string][]uint64{}
	houses := map[string]bool{}
	seen := false
	err = journal.Scan(ctx, history.Filter{Account: p.Account}, history.Range{Since: p.Since}, func(tx *history.Tx) error {
		if tx.Gap != nil {
			return fmt.Errorf("%w: a revert cannot reach back to that time, since %s; the first seq that it can undo is %d", replay.ErrGone, tx.Gap.Cause, tx.Gap.Last+1)
		}
		after = min(after, tx.Seq-1)
		seen = true
		for _, c := range tx.Changes {
			for _, holder := range []string{c.From, c.To} {
				if house := history.AccountOf(holder); house != holder && house != p.Account && !except[tx.Seq] && p.IsSystem(house) {
					dealings[holder] = append(dealings[holder], tx.Seq)
					houses[house] = true
				}
			}
		}
		return nil
	})
	if err == nil && !seen {
		var a *history.Account
		a, err = p.account(p.Account)
		if a == nil && err == nil {
			err = refused("there is no account %s, and no change to one since that time", p.Account)
		}
	}
	for house := range houses {
		opened := map[string]uint64{}
		stakes := map[string]stake{}
		err = cmp.Or(err, journal.Scan(ctx, history.Filter{Account: house}, history.Range{}, func(tx *history.Tx) error {
			for _, c := range tx.Changes {
				l := life{max(opened[c.Holder], 1), tx.Seq}
				switch {
				case c.Op == "create_container" && dealings[c.Holder] != nil:
					opened[c.Holder] = tx.Seq
				case c.Op == "delete_container":
					if len(stakes[c.Holder]) > 0 && slices.ContainsFunc(dealings[c.Holder], func(seq uint64) bool { return l.first <= seq && seq <= l.last }) {
						escrows[c.Holder] = append(escrows[c.Holder], l)
						after = min(after, l.first-1)
					}
					delete(stakes, c.Holder)
				case except[tx.Seq] || tx.At.Before(p.Since):
				case dealings[c.To] != nil && history.AccountOf(c.From) == p.Account:
					stakes[c.To] = stakes[c.To].plus(asset{c.Currency, c.Arrival()}, c.Amount+c.Quantity)
				case dealings[c.From] != nil && history.AccountOf(c.To) == p.Account:
					stakes[c.From] = stakes[c.From].plus(asset{c.Currency, c.Item}, -c.Amount-c.Quantity)
				}
			}
			return nil
		}))
	}
	return max(after, p.Journal.Oldest().Seq), escrows, err
}
