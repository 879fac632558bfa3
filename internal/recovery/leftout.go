package recovery

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/disk"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/replay"
	"github.com/worlddb/worldd/internal/world"
)

// The lists that a restore to the past writes in the new directory, for worldctl tx.
const (
	LeftOutFile   = "left-out.jsonl"
	ReceiptsFile  = "receipts.jsonl"
	DeletionsFile = "deletions.jsonl"
	RevertedFile  = "reverted.jsonl"
	HeldFile      = "held.jsonl"
)

// LeftOut is what came after the point that a new directory was restored to.
type LeftOut struct {
	// Transactions are the lines of LeftOutFile. Receipts are those of them that have a once, which ReceiptsFile has too.
	Transactions int64 `json:"transactions,string"`
	Receipts     int64 `json:"receipts,string"`
	// Deletions are the lines of DeletionsFile.
	Deletions int64 `json:"deletions,string"`
	// Reverted are the lines of RevertedFile: what later reverts undid, which the other lists leave out.
	Reverted int64 `json:"reverted,string"`
	// Held are the lines of HeldFile, which are in no other list since they could overwrite something. HeldReceipts of them have a once.
	Held         int64 `json:"held,string"`
	HeldReceipts int64 `json:"held_receipts,string"`
	// RevokedTokens are in force again.
	RevokedTokens []string `json:"revoked_tokens"`
	// DisabledCommands had been switched off by the end, and are on again.
	DisabledCommands []string `json:"disabled_commands"`
	// Reverts are the reasons of those that were left out, and undid something from before the point. That is back.
	Reverts []string `json:"reverts"`
	// LastAt is the time of the source's last transaction. The lists know of none after it.
	LastAt string `json:"last_at"`
	// Unlisted are the keys of those that are too large to submit as ops.
	Unlisted []string `json:"unlisted"`
	// Incomplete is the damage that hides the rest.
	Incomplete string `json:"incomplete,omitempty"`
}

// list is a file of JSON lines, made at the first.
type list struct {
	dir  *Dir
	name string
	file disk.File
	out  *bufio.Writer
}

func (l *list) add(line []byte) (err error) {
	if l.file == nil {
		if l.file, err = l.dir.FS.Create(l.dir.path(l.name)); err != nil {
			l.file = nil
			return err
		}
		l.out = bufio.NewWriter(io.NewOffsetWriter(l.file, 0))
	}
	_, err = l.out.Write(append(line, '\n'))
	return err
}

func (l *list) close() error {
	if l.file == nil {
		return nil
	}
	return cmp.Or(l.out.Flush(), l.file.Sync(), l.file.Close())
}

type lister struct {
	LeftOut
	overwrites
	timeline                                 string // the old one
	txs, receipts, deletions, reverted, held list
	undone                                   map[uint64]bool // the seqs of changes
	// opened has the creation of each account and container that has come since the point, by holder.
	opened map[string]history.Change
}

// listLeftOut reads on from where replay ended. It returns nil if nothing follows.
func (d *Dir) listLeftOut(l *Loaded, entries replay.Entries) (_ *LeftOut, err error) {
	s := &lister{
		LeftOut:    LeftOut{RevokedTokens: []string{}, DisabledCommands: []string{}, Reverts: []string{}, Unlisted: []string{}},
		overwrites: overwrites{l.State.World, l.Store, map[target]uint64{}}, timeline: l.State.Timeline,
		undone: map[uint64]bool{}, opened: map[string]history.Change{},
		txs: list{dir: d, name: LeftOutFile}, receipts: list{dir: d, name: ReceiptsFile}, deletions: list{dir: d, name: DeletionsFile},
		reverted: list{dir: d, name: RevertedFile}, held: list{dir: d, name: HeldFile},
	}
	lastMicros := l.State.TimeMicros
	defer func() {
		s.LastAt = replay.FormatTime(lastMicros)
		err = cmp.Or(err, s.txs.close(), s.receipts.close(), s.deletions.close(), s.reverted.close(), s.held.close())
	}()
	d.Progress("listing what is left out", 0, 0)
	from := *cmp.Or(l.stoppedAfter, &l.State.Position)
	if err := s.findReverts(replay.NewReader(entries, from, l.State.Seq), l.State.Seq); err != nil {
		return nil, err
	}
	reader := replay.NewReader(entries, from, l.State.Seq)
	for found := false; ; found = true {
		switch tx, err := reader.Next(math.MaxUint64); {
		case errors.Is(err, io.EOF) && !found:
			return nil, nil
		case errors.Is(err, io.EOF):
			return &s.LeftOut, nil
		case err != nil:
			s.Incomplete = err.Error()
			return &s.LeftOut, nil
		default:
			lastMicros = tx.TimeMicros
			if err := s.take(tx); err != nil {
				return nil, err
			}
		}
	}
}

// note keeps what is needed of a change beside its line.
func (s *lister) note(tx *replay.Committed, c *world.Change) {
	switch s.overwrites.note(c, tx.Seq); c.Op {
	case "create_account", "create_container":
		creation := history.CopyChange(c)
		s.opened[creation.Account+creation.Holder] = creation
	case "delete_container":
		delete(s.opened, c.Holder)
	case "revoke_token":
		if slices.ContainsFunc(s.restored.Tokens(), func(t world.Token) bool { return t.Name == c.Name }) && !slices.Contains(s.RevokedTokens, c.Name) {
			s.RevokedTokens = append(s.RevokedTokens, strings.Clone(c.Name))
		}
	case "disable_command":
		if !s.restored.IsDisabled(c.Name) {
			s.DisabledCommands = append(s.DisabledCommands, strings.Clone(c.Name))
		}
	case "enable_command":
		s.DisabledCommands = slices.DeleteFunc(s.DisabledCommands, func(name string) bool { return name == c.Name })
	}
}

func (s *lister) take(tx *replay.Committed) error {
	var parts parting
	seq := tx.Seq - tx.Seqs()
	err := tx.EachChange(func(c *world.Change) error {
		seq++
		if s.note(tx, c); c.InLedger && (tx.Key != "" || c.Op == "delete_account") {
			parts.add(history.CopyChange(c), s.undone[seq])
		}
		return nil
	})
	changes := parts.kept
	for _, c := range slices.Clone(changes) {
		if c.Op == "delete_account" {
			err = cmp.Or(err, s.addDeletion(c.Account, tx.Seq))
			changes = slices.DeleteFunc(changes, func(other history.Change) bool {
				return other.To == "" && other.Op != "create_account" && history.AccountOf(other.From+other.Account+other.Holder) == c.Account
			})
		}
	}
	if len(parts.undone) > 0 {
		err = cmp.Or(err, s.addReverted(tx, parts.undone))
		if first := parts.undone[0]; len(changes) == 0 && tx.Once != "" {
			// A reverted once stays used, or the service's next try would pay it again.
			account := history.AccountOf(cmp.Or(first.To, first.From))
			changes = append(changes, history.Change{Op: "create_account", Account: account, System: s.opened[account].System})
		}
	}
	if err != nil || len(changes) == 0 {
		return err
	}
	return s.addLine(tx, changes)
}

func (s *lister) addLine(tx *replay.Committed, changes []history.Change) (err error) {
	versions, safe := s.versions(changes, tx.Seq)
	req := request{Key: tx.Key, Once: tx.Once, Reason: tx.Reason, Meta: json.RawMessage(tx.Meta)}
	var line []byte
	if tx.Once != "" || !safe {
		line = req.line(s.opsOf(append(s.recipients(changes), changes...), versions))
	}
	if line == nil {
		line = req.line(s.opsOf(changes, versions))
	}
	switch {
	case line == nil:
		s.Unlisted = append(s.Unlisted, strings.Clone(tx.Key))
		return nil
	case !safe:
		if s.Held++; tx.Once != "" {
			s.HeldReceipts++
		}
		return s.held.add(line)
	}
	if s.Transactions++; tx.Once != "" {
		s.Receipts++
		err = s.receipts.add(line)
	}
	return cmp.Or(err, s.txs.add(line))
}

// addReverted gives the line a key of its own, since the transaction's goes with what the revert let stand.
func (s *lister) addReverted(tx *replay.Committed, changes []history.Change) error {
	req := request{Key: fmt.Sprintf("reverted:%s:%d", s.timeline, tx.Seq), Reason: tx.Reason, Meta: json.RawMessage(tx.Meta)}
	line := req.line(s.opsOf(changes, nil))
	if line == nil {
		s.Unlisted = append(s.Unlisted, strings.Clone(tx.Key))
		return nil
	}
	s.Reverted++
	return s.reverted.add(line)
}

// addDeletion also takes the id of an account that the restored world does not have yet.
func (s *lister) addDeletion(account string, seq uint64) error {
	line, err := json.Marshal(request{Key: fmt.Sprintf("deleted:%d:%s", seq, account), Reason: "deletion", Ops: []op{
		{Change: history.Change{Op: "create_account", Account: account}, IfMissing: true}, {Change: history.Change{Op: "delete_account", Account: account}},
	}})
	s.Deletions++
	return cmp.Or(err, s.deletions.add(line))
}
