// Package restorelist writes the restore lists: the transactions that a restore to a past point leaves out, as
// requests that can be submitted again.
//
// It replays the left-out history on one copy of the restored world, and submits each line to another copy as it
// writes the line. So a line is in a list only if the restored world will accept it at that place in the list. A
// transaction has the same key in every list that repeats it, so submitting several lists does not grant it twice.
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

// Summary describes what came after the restore point, and which lists have it.
type Summary struct {
	// Transactions counts the lines of LeftOutFile.
	Transactions int64 `json:"transactions,string"`
	// Receipts counts those lines that have a once and need no other line. ReceiptsFile has them too.
	Receipts int64 `json:"receipts,string"`
	// WithTimers counts the lines of LeftOutFile that set or end a timer, or are part of a deploy step.
	WithTimers int64 `json:"with_timers,string"`
	// WithSceneChanges counts the transactions that also changed entities or the ground, so that a list can repeat only
	// their changes to the ledger. EverythingFile is kept only if there are any.
	WithSceneChanges int64 `json:"halves,string"`
	// Everything counts the lines of EverythingFile.
	Everything int64 `json:"everything,string"`
	// EverythingWithTimers counts such lines of EverythingFile.
	EverythingWithTimers int64 `json:"everything_with_timers,string"`
	// NotInEverything counts the transactions that even EverythingFile lacks.
	NotInEverything int64 `json:"not_in_everything,string"`
	// Deletions counts the lines of DeletionsFile, and Freezes the lines of FreezesFile.
	Deletions int64 `json:"deletions,string"`
	Freezes   int64 `json:"freezes,string"`
	// Reverted counts the lines of RevertedFile, which has what later reverts undid.
	Reverted int64 `json:"reverted,string"`
	// Held counts the lines of HeldFile, and HeldReceipts those that have a once.
	Held         int64 `json:"held,string"`
	HeldReceipts int64 `json:"held_receipts,string"`
	// FirstHeld names the first few lines of HeldFile.
	FirstHeld []HeldLine `json:"first_held"`
	// RevokedTokens were revoked after the point, and stay revoked.
	RevokedTokens []string `json:"revoked_tokens"`
	// DisabledCommands were switched off after the point, and stay off.
	DisabledCommands []string `json:"disabled_commands"`
	// Reverts are the reasons of the left-out reverts that undid something from before the point. What they undid is
	// back until their lines are submitted.
	Reverts []string `json:"reverts"`
	// LastAt is the time of the source's last transaction. The lists know of nothing later.
	LastAt string `json:"last_at"`
	// Unlisted are the keys of the transactions that are too large to submit, and UnlistedOnces the once keys that
	// they used up.
	Unlisted      []string `json:"unlisted"`
	UnlistedOnces []string `json:"unlisted_onces,omitempty"`
	// Incomplete describes the damage that hides the rest of the history, if there is any.
	Incomplete string `json:"incomplete,omitempty"`
}

// HeldLine names a line of HeldFile.
type HeldLine struct {
	Key   string   `json:"key"`
	Onces []string `json:"onces,omitempty"`
	Why   string   `json:"why"`
}

// lister writes the lists in one pass over the history after the point.
type lister struct {
	Summary
	lists    *lists
	timeline string // of the left-out history
	restored *world.World
	// original replays the left-out history, to learn the state that each change was applied to.
	original *world.World
	// These are given each line of LeftOutFile, ReceiptsFile and EverythingFile respectively.
	all, receipts, everything *trial
	reverts                   *reverts
	// placeOf says, by seq, where each change that a revert names is repeated.
	placeOf map[uint64]place
	created creations
	frozen  map[string]bool
	// forgottenKeys are the keys that were used after the point, and that the old world went on to forget.
	forgottenKeys map[string]bool
	// stepChangedScene is set once a deploy step has changed entities or the ground.
	stepChangedScene bool
}

// place is the position of an op in a line.
type place struct {
	key string
	// following counts the ops after this one. Each of them makes exactly one event, unlike the ops that may come
	// first in a line.
	following uint64
}

// Restored is a world that has been restored to a point, with the history that follows the point.
type Restored struct {
	// State is the world at the point. It must have skipped the ids that the later history issued.
	State *replay.State
	Cold  world.Cold
	// Entries has the history.
	Entries replay.Entries
	// From is the position before the first entry that has a transaction after the point.
	From replay.Position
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
		orphansBefore := reverts.orphanCount()
		found := s.listAll(restored.newReader())
		if err := s.lists.close(); err != nil || !found {
			return nil, err
		}
		if reverts.orphanCount() == orphansBefore {
			return &s.Summary, s.dropNeedlessEverything()
		}
		// A revert was held back after the changes that it undid had been listed. Start over, knowing that.
		if err := d.Remove(); err != nil {
			return nil, err
		}
	}
}

func (d Dir) newLister(restored Restored, reverts *reverts) *lister {
	w := restored.State.World
	return &lister{
		Summary: Summary{
			FirstHeld:        []HeldLine{},
			RevokedTokens:    []string{},
			DisabledCommands: []string{},
			Unlisted:         []string{},
			Reverts:          append([]string{}, reverts.ofEarlier...),
			LastAt:           replay.FormatTime(restored.State.TimeMicros),
		},
		lists:         &lists{dir: d, open: map[string]*list{}},
		timeline:      restored.State.Timeline,
		restored:      w,
		original:      w.Working(),
		all:           &trial{world: w.Working(), cold: restored.Cold},
		receipts:      &trial{world: w.Working(), cold: restored.Cold},
		everything:    &trial{world: w.Working(), cold: restored.Cold},
		reverts:       reverts,
		placeOf:       map[uint64]place{},
		created:       creations{},
		frozen:        map[string]bool{},
		forgottenKeys: map[string]bool{},
	}
}

// listAll lists everything that the reader returns, and reports whether anything follows the point.
func (s *lister) listAll(reader *replay.Reader) (found bool) {
	var lastMicros int64
	for s.lists.err == nil {
		tx, err := reader.Next(math.MaxUint64)
		if errors.Is(err, io.EOF) {
			break
		}
		found = true
		if err == nil {
			lastMicros = tx.TimeMicros
			err = s.add(tx)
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

// add replays one transaction on s.original, and adds it to the lists that it belongs in.
func (s *lister) add(tx *replay.Committed) error {
	trace, err := s.original.Retrace(&tx.Transaction)
	if err != nil {
		return err
	}
	reusesKey, err := s.reusesKey(tx)
	if err != nil {
		return err
	}
	if tx.Refused() && !reusesKey {
		s.listRefusal(tx, trace)
		return nil
	}
	if trace.ChangesRules {
		s.all.world.TakeRules(s.original)
		s.everything.world.TakeRules(s.original)
		s.receipts.world.TakeRules(s.original)
	}

	ops, err := opsOf(tx, trace.Steps)
	if err != nil {
		return err
	}
	for _, o := range ops {
		s.created.note(o)
		s.noteSafeguard(o, tx.Seq)
	}
	switch {
	case reusesKey:
		s.holdForItsKey(tx, ops, trace)
	case s.leavesToTheGame(ops, trace):
	case isListed(tx, ops, trace):
		s.list(tx, ops, trace)
	default:
		s.listAccountTimers(tx, ops)
	}
	return nil
}

// opsOf returns the op that repeats each of the steps of a transaction.
func opsOf(tx *replay.Committed, steps []world.Step) (ops []op, err error) {
	if len(steps) == 0 {
		return nil, nil
	}
	before := tx.Seq - tx.SeqCount()
	position := 0
	err = tx.EachChange(func(c *world.Change) error {
		if len(steps) > 0 && steps[0].Event == position {
			ops = append(ops, opOf(c, steps[0], before+uint64(position)+1))
			steps = steps[1:]
		}
		position++
		return nil
	})
	return deleteContainersLast(ops), err
}
