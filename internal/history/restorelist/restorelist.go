// Package restorelist writes the lists of what a restore to the past leaves out, as requests that can be submitted again.
//
// It follows the left-out history on one copy of the restored world, and submits each line to another copy as it
// writes the line. So a line is in a list only if the restored world will accept it there.
package restorelist

import (
	"errors"
	"io"
	"math"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// maxHeldNamed bounds the held lines that a report names. HeldFile names them all.
const maxHeldNamed = 20

// Summary is what came after the point that a new directory was restored to.
type Summary struct {
	// Transactions are the lines of LeftOutFile. Receipts are those of them that have a once and need no other line,
	// which ReceiptsFile has too.
	Transactions int64 `json:"transactions,string"`
	Receipts     int64 `json:"receipts,string"`
	// WithTimers counts the lines of LeftOutFile that set or end a timer.
	WithTimers int64 `json:"with_timers,string"`
	// Halves are the transactions that also changed entities or the ground. If there are any, EverythingFile has
	// Everything lines, of which EverythingWithTimers set or end a timer, and it lacks NotInEverything transactions.
	Halves               int64 `json:"halves,string"`
	Everything           int64 `json:"everything,string"`
	EverythingWithTimers int64 `json:"everything_with_timers,string"`
	NotInEverything      int64 `json:"not_in_everything,string"`
	// Deletions are the lines of DeletionsFile, and Freezes those of FreezesFile.
	Deletions int64 `json:"deletions,string"`
	Freezes   int64 `json:"freezes,string"`
	// Reverted are the lines of RevertedFile: what later reverts undid.
	Reverted int64 `json:"reverted,string"`
	// Held are the lines of HeldFile. HeldReceipts of them have a once.
	Held         int64 `json:"held,string"`
	HeldReceipts int64 `json:"held_receipts,string"`
	// FirstHeld names the first few of them.
	FirstHeld []HeldLine `json:"first_held"`
	// RevokedTokens were revoked after the point, and stay revoked.
	RevokedTokens []string `json:"revoked_tokens"`
	// DisabledCommands were switched off after the point, and stay off.
	DisabledCommands []string `json:"disabled_commands"`
	// Reverts are the reasons of those that were left out, and undid something from before the point.
	// That is back until their lines are submitted.
	Reverts []string `json:"reverts"`
	// LastAt is the time of the source's last transaction. The lists know of none after it.
	LastAt string `json:"last_at"`
	// Unlisted are the keys of those that are too large to submit, and UnlistedOnces the deeds that they used up.
	Unlisted      []string `json:"unlisted"`
	UnlistedOnces []string `json:"unlisted_onces,omitempty"`
	// Incomplete is the damage that hides the rest.
	Incomplete string `json:"incomplete,omitempty"`
}

// HeldLine names a line of HeldFile.
type HeldLine struct {
	Key   string   `json:"key"`
	Onces []string `json:"onces,omitempty"`
	Why   string   `json:"why"`
}

// lister makes the lists in one reading of the history after the point.
type lister struct {
	Summary
	lists    *lists
	timeline string // the old one
	restored *world.World
	// original follows the old history, to learn what each change found.
	original *world.World
	// all is given each line of LeftOutFile, receipts each of ReceiptsFile, and everything each of EverythingFile.
	all, receipts, everything *trial
	reverts                   *reverts
	// placeOf says where each change that a revert names is repeated.
	placeOf map[uint64]place
	opened  openings
	frozen  map[string]bool
}

// place is that of an op in a line.
type place struct {
	key string
	// following counts the ops after it. Each makes one event, unlike those that may come first.
	following uint64
}

// Restored is a world that has been restored to a point, with the history that follows the point.
type Restored struct {
	// State is the world at the point. It must have skipped the ids that the later history issued.
	State *replay.State
	Cold  world.Cold
	// Entries has the history. From is the position before the first entry that has a transaction after the point.
	Entries replay.Entries
	From    replay.Position
}

func (r Restored) newReader() *replay.Reader { return replay.NewReader(r.Entries, r.From, r.State.Seq) }

// Write writes the lists into the directory. It returns nil if nothing follows the point.
func (d Dir) Write(restored Restored) (*Summary, error) {
	reverts, err := findReverts(restored.newReader(), restored.State.Seq)
	if err != nil {
		return nil, err
	}
	for {
		s := d.newLister(restored, reverts)
		unmatched := len(reverts.unmatched) + len(reverts.lost)
		found := s.read(restored.newReader())
		if err := s.lists.close(); err != nil || !found {
			return nil, err
		}
		if len(reverts.unmatched)+len(reverts.lost) == unmatched {
			return &s.Summary, s.dropNeedlessEverything()
		}
		// A revert was held back, and what it undid was listed before that was known.
		if err := d.Remove(); err != nil {
			return nil, err
		}
	}
}

func (d Dir) newLister(l Restored, reverts *reverts) *lister {
	w := l.State.World
	return &lister{
		Summary: Summary{
			FirstHeld: []HeldLine{}, RevokedTokens: []string{}, DisabledCommands: []string{}, Unlisted: []string{},
			Reverts: append([]string{}, reverts.ofEarlier...), LastAt: replay.FormatTime(l.State.TimeMicros),
		},
		lists:      &lists{dir: d, open: map[string]*list{}},
		timeline:   l.State.Timeline,
		restored:   w,
		original:   w.Working(),
		all:        &trial{world: w.Working(), cold: l.Cold},
		receipts:   &trial{world: w.Working(), cold: l.Cold},
		everything: &trial{world: w.Working(), cold: l.Cold},
		reverts:    reverts,
		placeOf:    map[uint64]place{},
		opened:     openings{},
		frozen:     map[string]bool{},
	}
}

// read lists all that the reader gives, and reports whether anything follows the point.
func (s *lister) read(reader *replay.Reader) (found bool) {
	var lastMicros int64
	for s.lists.err == nil {
		tx, err := reader.Next(math.MaxUint64)
		if errors.Is(err, io.EOF) {
			break
		}
		found = true
		if err == nil {
			lastMicros = tx.TimeMicros
			err = s.take(tx)
		}
		if err != nil {
			s.Incomplete = err.Error()
			break
		}
	}
	if lastMicros != 0 {
		s.LastAt = replay.FormatTime(lastMicros)
	}
	s.compareControls()
	s.listFreezes()
	return found
}

func (s *lister) take(tx *replay.Committed) error {
	trace, err := s.original.Retrace(&tx.Tx)
	if err != nil {
		return err
	}
	if tx.Refused() {
		s.listRefusal(tx, trace)
		return nil
	}
	if trace.Rules {
		s.all.world.TakeRules(s.original)
		s.everything.world.TakeRules(s.original)
		s.receipts.world.TakeRules(s.original)
	}
	ops, err := opsOf(tx, trace.Steps)
	if err != nil {
		return err
	}
	for _, o := range ops {
		s.opened.note(o)
		s.noteSafeguard(o, tx.Seq)
	}
	if isListed(tx, ops, trace) {
		s.list(tx, ops, trace)
	} else {
		s.listAccountTimers(tx, ops)
	}
	return nil
}

func opsOf(tx *replay.Committed, steps []world.Step) (ops []op, err error) {
	if len(steps) == 0 {
		return nil, nil
	}
	before := tx.Seq - tx.Seqs()
	position := 0
	err = tx.EachChange(func(c *world.Change) error {
		if len(steps) > 0 && steps[0].Event == position {
			ops = append(ops, opOf(c, steps[0], before+uint64(position)+1))
			steps = steps[1:]
		}
		position++
		return nil
	})
	return ops, err
}
