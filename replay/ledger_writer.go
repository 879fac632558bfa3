package replay

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/world"
)

// KeepLedger writes a history file with what the journal has before an index and the history files lack.
// Where the journal is damaged, the file ends, and another begins behind the damage.
func (h History) KeepLedger(before uint64) error {
	for from := h.LedgerEnd(); from.Index+1 < before; {
		reached, err := h.Ledger.write(h.Journal.NewReader(), from, before-1)
		if !disk.IsDamage(err) {
			return err
		}
		from = h.firstPositionAfter(reached.Index + 1)
	}
	return nil
}

// LedgerEnd returns the position up to which the history files have all that they can get from the journal.
func (h History) LedgerEnd() Position {
	files := h.Ledger.Files()
	first, _ := h.Journal.Bounds()
	if n := len(files); n > 0 && files[n-1].Index > 0 && files[n-1].Index+1 >= first {
		return files[n-1].end()
	}
	return h.OldestInJournal()
}

// firstPositionAfter returns the earliest position that can be learnt from the entries after a damaged one.
func (h History) firstPositionAfter(damaged uint64) Position {
	s := h.search()
	defer s.entries.Close()
	for index := damaged + 1; index <= h.End.Index; index++ {
		if p := s.probe(index); p.Index >= damaged {
			return p
		}
	}
	return h.End
}

// write makes a history file of the entries after a position, up to the one at index end. It returns how far it has read.
// It closes the entries. A file with no transaction is written too, since it tells from where the journal can be read.
func (l *Ledger) write(entries Entries, from Position, end uint64) (reached Position, err error) {
	// A file whose header is damaged does not tell its place in the journal, but its name tells its seqs.
	file := LedgerFile{After: from.Seq}
	if files := l.Files(); len(files) > 0 {
		file.After = max(file.After, files[len(files)-1].Last)
	}
	reader := NewReader(entries, from, file.After)
	defer reader.Close()
	var damage error
	err = l.publish(l.dir, func(f disk.File) (string, error) {
		w := ledgerWriter{file: f, compressor: l.compressor, summary: ledgerSummary{Size: int64(ledgerHeaderBytes)}}
		err := w.addAll(reader, end)
		if disk.IsDamage(err) {
			damage = err
		} else if err != nil {
			return "", err
		}
		if reader.at.Seq < file.After {
			return "", errNothingNew
		}
		err = w.finish(reader.at)
		file.Last = reader.at.Seq
		file.Bytes = w.summary.Size
		file.ledgerSummary = w.summary
		return file.name(), err
	})
	switch {
	case errors.Is(err, errNothingNew):
		return reader.at, damage
	case err != nil:
		return from, err
	}
	return reader.at, cmp.Or(l.add(file), damage)
}

var errNothingNew = errors.New("the history files have these entries already")

// ledgerWriter fills one history file.
type ledgerWriter struct {
	file       disk.File
	compressor *zstd.Encoder
	summary    ledgerSummary
	records    []byte
	// last is the seq of the last transaction given, and skipped is set if no record stands for that one yet.
	last    uint64
	skipped bool
	scratch []byte
}

func (w *ledgerWriter) add(tx *Committed) (err error) {
	var kept bool
	w.scratch, kept, err = tx.AppendWithoutMotion(w.scratch[:0])
	if err != nil {
		return err
	}
	if kept {
		w.endSkippedRun()
	}
	w.last = tx.Seq
	w.summary.LastMicros = tx.TimeMicros
	w.skipped = !kept
	if !kept {
		return nil
	}
	w.beginRecord()
	w.records = append(w.records, w.scratch...)
	if len(w.records) < blockBytes {
		return nil
	}
	return w.writeBlock()
}

func (w *ledgerWriter) beginRecord() {
	w.records = binary.AppendUvarint(w.records, w.last)
	w.records = binary.AppendUvarint(w.records, uint64(w.summary.LastMicros))
}

// endSkippedRun lets a reader's cursor move past what was left out, as it does in the journal.
func (w *ledgerWriter) endSkippedRun() {
	if w.skipped {
		w.beginRecord()
		w.records = world.AppendBlankTx(w.records)
	}
}

func (w *ledgerWriter) writeBlock() error {
	b := w.compressor.EncodeAll(w.records, make([]byte, blockHeaderBytes))
	data := b[blockHeaderBytes:]
	le.PutUint32(b, uint32(len(data)))
	le.PutUint64(b[4:], w.last)
	le.PutUint32(b[12:], disk.Checksum(0, data))
	le.PutUint32(b[16:], disk.Checksum(0, b[:16]))
	_, err := w.file.WriteAt(b, w.summary.Size)
	w.summary.Size += int64(len(b))
	w.records = w.records[:0]
	return err
}

func (w *ledgerWriter) finish(end Position) error {
	w.endSkippedRun()
	if len(w.records) > 0 {
		if err := w.writeBlock(); err != nil {
			return err
		}
	}
	w.summary.Index = end.Index
	w.summary.Epoch = end.Epoch
	w.summary.EpochTerm = end.EpochTerm
	w.summary.Batch = end.Batch
	_, err := w.file.WriteAt(w.summary.encode(), 0)
	return err
}

func (w *ledgerWriter) addAll(reader *Reader, end uint64) error {
	for {
		tx, err := reader.Next(end)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = w.add(tx)
		}
		if err != nil {
			return err
		}
	}
}
