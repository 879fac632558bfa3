package replay

import (
	"bytes"
	"fmt"

	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/world"
)

// Position is a place in the journal, with everything that a reader must know to go on from there.
type Position struct {
	// Index and Term are those of the last entry that has been read.
	Index uint64 `json:"index"`
	Term  uint64 `json:"term"`

	// Epoch and EpochTerm are the index and the term of the last epoch entry.
	Epoch     uint64 `json:"epoch"`
	EpochTerm uint64 `json:"epoch_term"`
	// Batch, Seq and TimeMicros are the number, the last seq and the stamp of the last accepted batch.
	Batch      uint64 `json:"batch"`
	Seq        uint64 `json:"seq"`
	TimeMicros int64  `json:"time_micros"`
	Timeline   string `json:"timeline"`

	Members      []byte `json:"members"` // Raft's configuration, as Raft encodes it
	MembersIndex uint64 `json:"members_index"`

	// Advance does not add to the next three lists; only a State does. Copies of a position share the lists, so they
	// are replaced and never changed in place.
	Clock   []timeMark `json:"clock,omitempty"`   // the times of some earlier seqs, for SeqAt
	Origins []origin   `json:"origins,omitempty"` // where recent epochs began, for Origin
	Leaps   []leap     `json:"leaps,omitempty"`   // the long gaps between stamps

	Corrections Corrections `json:"corrections,omitempty"`
	// Restored is where the timeline began, if a restore began it.
	Restored timeMark `json:"restored,omitzero"`
	// TokensSuspended is the seq of the last restore, which may have left out a revocation. A named token is refused
	// unless it was made or confirmed after that seq. It is kept here so that a restore leaves the state hash alone.
	TokensSuspended uint64 `json:"tokens_suspended,omitempty"`
}

// Verdict says what an entry turned out to be.
type Verdict string

// These are the verdicts. Only an accepted batch changes the world.
const (
	// Bookkeeping is an entry without effect, such as one that Raft wrote for itself.
	Bookkeeping Verdict = "raft"
	// NewMembers is a change of the cluster's configuration.
	NewMembers Verdict = "members"
	// NewEpoch is the entry with which a leader begins an epoch.
	NewEpoch Verdict = "epoch"
	// Accepted is a batch that passes the accept rule.
	Accepted Verdict = "batch"
	// Rejected is a batch that fails the accept rule, and is skipped.
	Rejected Verdict = "rejected"
	// Corrected is a correction of the clock. It lowers the stamps so far, and ends the epoch.
	Corrected Verdict = "clock"
	// HashCheck is the leader's state hash at a seq. A State that knows its own hash at that seq reports HashAgrees or
	// HashDiffers instead.
	HashCheck   Verdict = "hash"
	HashAgrees  Verdict = "hash agrees"
	HashDiffers Verdict = "hash differs"
)

// Advance moves the position past a committed entry, and says what the entry was. If it was a batch, accepted or not,
// Advance returns that too.
func (p *Position) Advance(e journal.Entry) (Verdict, Batch, error) {
	var c decodedEntry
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

// State is a world and its position in the journal.
type State struct {
	Position
	World *world.World
	// OnNotice is called, if it is set, with each notice after the notice's transaction has been applied.
	OnNotice func(*world.World, world.Notice)

	// recentHashes is a ring of the state hashes after the last batches. A hash entry lags behind its seq by no more
	// than the batches that were in flight.
	recentHashes [64]hashAt
	batches      int // how many hashes have gone into the ring
}

// compareHash compares the leader's hash in a hash entry with the state's own hash at the same seq.
func (s *State) compareHash(e journal.Entry) Verdict {
	c, _ := decodeCommand(e) // Advance has decoded it without an error
	for _, own := range append(s.recentHashes[:], hashAt{s.Seq, s.World.Hash()}) {
		if own == c.hash {
			return HashAgrees
		}
		if own.seq == c.hash.seq && own.hash != "" {
			return HashDiffers
		}
	}
	return HashCheck
}

// Apply moves past a committed entry, and applies it to the world if it is an accepted batch. After an error the state
// must not be used.
func (s *State) Apply(e journal.Entry) (Verdict, error) {
	verdict, _, err := s.ApplyUntil(e, nil)
	return verdict, err
}

// ApplyUntil is Apply, but it stops before the first transaction for which beyond returns true, and reports whether it
// did. A state that has stopped is no longer at a position in the journal: only its world, seq and time are valid.
func (s *State) ApplyUntil(e journal.Entry, beyond func(seq uint64, timeMicros int64) bool) (Verdict, bool, error) {
	before := s.Position
	verdict, batch, err := s.Advance(e)
	if verdict == HashCheck {
		return s.compareHash(e), false, nil
	}
	if verdict == Rejected && batch.Base.Seq > s.Seq {
		return verdict, false, fmt.Errorf("journal entry %d shows that seq %d was committed, "+
			"and the state is at seq %d: the checkpoint is not of this journal", e.Index, batch.Base.Seq, s.Seq)
	}
	if verdict != Accepted {
		return verdict, false, err
	}

	// Time marks and leaps describe the position before the batch.
	before.addTimeMark(batch.TimeMicros)
	before.noteLeap(&batch)
	s.Clock = before.Clock
	s.Leaps = before.Leaps
	s.noteOrigin(&batch)

	stopped, err := s.applyBatch(&batch, before.TimeMicros, beyond)
	if stopped {
		return verdict, true, nil
	}
	if err == nil && s.World.Seq() != s.Seq {
		err = fmt.Errorf("it ends at seq %d, and the world is at seq %d", s.Seq, s.World.Seq())
	}
	if err != nil {
		return verdict, false, fmt.Errorf("journal entry %d does not follow from the state before it: %w", e.Index, err)
	}
	if batch.Seqs > 0 {
		s.recentHashes[s.batches%len(s.recentHashes)] = hashAt{seq: s.Seq, hash: s.World.Hash()}
		s.batches++
	}
	return verdict, false, nil
}

// applyBatch applies the transactions of an accepted batch. If beyond stops it, it sets the state's seq and time back
// to those of the last transaction that was applied. lastMicros is the stamp of the previous batch.
func (s *State) applyBatch(batch *Batch, lastMicros int64, beyond func(uint64, int64) bool) (stopped bool, err error) {
	var tx world.Transaction
	rest := batch.Txs
	for i := 0; len(rest) > 0; i++ {
		if i%world.WarmTxs == 0 && batch.Seqs > 1 {
			s.World.WarmBatch(rest)
		}
		rest, err = tx.Decode(rest)
		if err != nil {
			return false, err
		}
		if beyond != nil && beyond(s.World.Seq()+tx.SeqCount(), batch.TimeMicros) {
			s.Seq = s.World.Seq()
			s.TimeMicros = lastMicros
			return true, nil
		}
		if err := s.World.Apply(&tx); err != nil {
			return false, err
		}
		if s.OnNotice != nil {
			tx.EachNotice(func(n world.Notice) { s.OnNotice(s.World, n) })
		}
		lastMicros = batch.TimeMicros
	}
	return false, nil
}
