package recovery

import (
	"errors"
	"io"

	"github.com/worlddb/worldd/journal"
	"github.com/worlddb/worldd/replay"
)

// Dump calls fn with each journal entry and the accept rule's verdict on it, beginning shortly before the seq after. It
// goes as far as the journal is intact, and changes nothing.
func Dump(opts Options, after uint64, fn func(journal.Entry, replay.Verdict, replay.Batch) error) (err error) {
	d, err := Open(opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	checkpoints, err := d.Checkpoints.List()
	if err != nil {
		return err
	}

	// The end's seq is not known without a replay, and is needed only as an upper bound.
	_, last := d.Journal.Bounds()
	history := replay.History{Journal: d.Journal, End: replay.Position{Index: last, Seq: 1 << 63}}
	for _, c := range checkpoints {
		history.Known = append(history.Known, c.Position)
	}
	at, err := history.Before(after)
	if err != nil || after == 0 {
		at = history.OldestInJournal()
	}

	entries := d.Journal.NewReader()
	defer entries.Close()
	for {
		e, err := entries.Read(at.Index + 1)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		verdict, batch, err := at.Advance(e)
		if err != nil {
			return err
		}
		if err := fn(e, verdict, batch); err != nil {
			return err
		}
	}
}
