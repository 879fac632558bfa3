package replay

import (
	"bytes"
	"fmt"

	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/world"
)

// Position is all that a reader of the log must know after one entry.
type Position struct {
	Index uint64 `json:"index"`
	Term  uint64 `json:"term"`

	Epoch      uint64 `json:"epoch"`
	EpochTerm  uint64 `json:"epoch_term"`
	Batch      uint64 `json:"batch"`
	Seq        uint64 `json:"seq"`
	TimeMicros int64  `json:"time_micros"`
	Timeline   string `json:"timeline"`

	Members      []byte `json:"members"` // Raft's configuration, as Raft encodes it
	MembersIndex uint64 `json:"members_index"`

	// Only a State keeps these up, for SeqAt and Origin.
	Clock   []mark   `json:"clock,omitempty"`
	Origins []origin `json:"origins,omitempty"`
	// Leaps are the gaps in the stamps, which only a State keeps up too.
	Leaps       []leap      `json:"leaps,omitempty"`
	Corrections Corrections `json:"corrections,omitempty"`
	// Restored is where the timeline began, if it is of a restore.
	Restored mark `json:"restored,omitzero"`
	// TokensSuspended is the seq of a restore that may have left out a revocation. A named token that was
	// neither made nor confirmed after it is refused. It is kept here so that a restore leaves the state hash alone.
	TokensSuspended uint64 `json:"tokens_suspended,omitempty"`
}

// Verdict is what an entry turned out to be.
type Verdict string

// The verdicts. Only an accepted batch changes the world.
const (
	Bookkeeping Verdict = "raft"
	NewMembers  Verdict = "members"
	NewEpoch    Verdict = "epoch"
	Accepted    Verdict = "batch"
	Rejected    Verdict = "rejected"
	// Corrected lowers the stamps so far, and ends the epoch.
	Corrected Verdict = "clock"
	// HashCheck becomes one of the next two in a State that knows its hash at that seq.
	HashCheck   Verdict = "hash"
	HashAgrees  Verdict = "hash agrees"
	HashDiffers Verdict = "hash differs"
)

// Advance moves past a committed entry. The batch is set if the entry is one.
func (p *Position) Advance(e journal.Entry) (Verdict, Batch, error) {
	var c command
	if e.Type == TypeCommand {
		var err error
		c, err = decodeCommand(e)
		if err != nil {
			return "", Batch{}, err
		}
	}
	p.Index = e.Index
	p.Term = e.Term
	switch b := c.batch; {
	case e.Type == TypeMembers:
		p.Members = bytes.Clone(e.Data)
		p.MembersIndex = e.Index
		return NewMembers, b, nil
	case c.kind == kindEpoch:
		p.Epoch = e.Index
		p.EpochTerm = e.Term
		p.Batch = 0
		if p.Timeline == "" {
			p.Timeline = c.timeline
		}
		return NewEpoch, b, nil
	case c.kind == kindHash:
		return HashCheck, b, nil
	case c.kind == kindClock && c.correctedEpoch == p.Epoch && e.Term == p.EpochTerm:
		p.correct(c.correction)
		return Corrected, b, nil
	case c.kind != kindBatch:
		return Bookkeeping, b, nil
	case !p.accepts(e, &b):
		return Rejected, b, nil
	default:
		p.Batch = b.Number
		p.Seq = b.FirstSeq + b.Seqs - 1
		p.TimeMicros = b.TimeMicros
		return Accepted, b, nil
	}
}

// accepts is the accept rule: a batch counts only if it was computed on exactly the
// state that precedes it. Another epoch or term means that another leader may have
// written in between. A gap in the numbers means that Raft dropped a batch.
func (p *Position) accepts(e journal.Entry, b *Batch) bool {
	return b.Epoch == p.Epoch && e.Term == p.EpochTerm && b.Number == p.Batch+1
}

// State is a world and its place in the log.
type State struct {
	Position
	World *world.World
	// OnNotice, if set, hears each notice once its transaction has been applied.
	OnNotice func(*world.World, world.Notice)

	// hashes are those after the last batches. A check comes no later than the batches in flight.
	hashes  [64]hashAt
	batches int
}

func (s *State) compareHash(e journal.Entry) Verdict {
	c, _ := decodeCommand(e) // Advance has read it
	for _, own := range append(s.hashes[:], hashAt{s.Seq, s.World.Hash()}) {
		if own == c.hash {
			return HashAgrees
		}
		if own.seq == c.hash.seq && own.hash != "" {
			return HashDiffers
		}
	}
	return HashCheck
}

// Apply plays a committed entry. After an error the state must not be used.
func (s *State) Apply(e journal.Entry) (Verdict, error) {
	verdict, _, err := s.ApplyUntil(e, nil)
	return verdict, err
}

// ApplyUntil is Apply, but stops before the first transaction for which beyond is true.
// A state that has stopped is no longer at a place in the log; only its world, seq and time hold.
func (s *State) ApplyUntil(e journal.Entry, beyond func(seq uint64, timeMicros int64) bool) (v Verdict, stopped bool, err error) {
	before := s.Position
	timeMicros := s.TimeMicros
	v, batch, err := s.Advance(e)
	if v == HashCheck {
		return s.compareHash(e), false, nil
	}
	if v == Rejected && batch.Base.Seq > s.Seq {
		return v, false, fmt.Errorf("journal entry %d shows that seq %d was committed, and the state is at seq %d: the checkpoint is not of this journal", e.Index, batch.Base.Seq, s.Seq)
	}
	if v != Accepted {
		return v, false, err
	}
	before.markBefore(batch.TimeMicros)
	before.noteLeap(&batch)
	s.Clock = before.Clock
	s.Leaps = before.Leaps
	s.noteOrigin(&batch)
	var tx world.Tx
	for i, rest := 0, batch.Txs; len(rest) > 0 && err == nil; i, timeMicros = i+1, batch.TimeMicros {
		if i%world.WarmTxs == 0 && batch.Seqs > 1 {
			s.World.WarmBatch(rest)
		}
		rest, err = tx.Decode(rest)
		if err != nil {
			break
		}
		if beyond != nil && beyond(s.World.Seq()+tx.Seqs(), batch.TimeMicros) {
			s.Seq = s.World.Seq()
			s.TimeMicros = timeMicros
			return v, true, nil
		}
		err = s.World.Apply(&tx)
		if err == nil && s.OnNotice != nil {
			tx.EachNotice(func(n world.Notice) { s.OnNotice(s.World, n) })
		}
	}
	if err == nil && s.World.Seq() != s.Seq {
		err = fmt.Errorf("it ends at seq %d, and the world is at seq %d", s.Seq, s.World.Seq())
	}
	if err != nil {
		return v, false, fmt.Errorf("journal entry %d does not follow from the state before it: %w", e.Index, err)
	}
	if batch.Seqs > 0 {
		s.hashes[s.batches%len(s.hashes)] = hashAt{s.Seq, s.World.Hash()}
		s.batches = s.batches + 1
	}
	return v, false, nil
}
