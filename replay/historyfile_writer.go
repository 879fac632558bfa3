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

// WriteHistoryFiles copies the journal's transactions before an index into a history file, as far as the history files
// lack them. If the journal is damaged, the file ends at the damage and another begins after it.
func (h History) WriteHistoryFiles(before uint64) error {
	for from := h.HistoryFilesEnd(); from.Index+1 < before; {
		reached, err := h.Files.write(h.Journal.NewReader(), from, before-1)
		if !disk.IsDamage(err) {
			return err
		}
		from = h.firstPositionAfter(reached.Index + 1)
	}
	return nil
}

// HistoryFilesEnd returns the position at which the next history file will begin. The history files already have
// everything before it that the journal can give them.
func (h History) HistoryFilesEnd() Position {
	files := h.Files.List()
	first, _ := h.Journal.Bounds()
	if n := len(files); n > 0 && files[n-1].Index > 0 && files[n-1].Index+1 >= first {
		return files[n-1].end()
	}
	return h.OldestInJournal()
}

// firstPositionAfter returns the earliest position that can be learnt from the entries after a damaged one.
func (h History) firstPositionAfter(damaged uint64) Position {
	s := h.newSearch()
	defer s.entries.Close()
	for index := damaged + 1; index <= h.End.Index; index++ {
		if p := s.probe(index); p.Index >= damaged {
			return p
		}
	}
	return h.End
}

// write makes a history file of the entries after a position, up to the entry at index end, and closes entries. It
// returns how far it has read. It writes a file even if there is no transaction, because the file's header says from
// where the journal can be read.
func (hf *HistoryFiles) write(entries Entries, from Position, end uint64) (reached Position, err error) {
	// A file whose header is damaged does not tell its place in the journal, but its name tells its seqs.
	file := HistoryFile{After: from.Seq}
	if files := hf.List(); len(files) > 0 {
		file.After = max(file.After, files[len(files)-1].Last)
	}
	reader := NewReader(entries, from, file.After)
	defer reader.Close()

	var damage error // in the journal; the file ends there, and is still published
	err = hf.publish(hf.dir, func(f disk.File) (string, error) {
		w := fileWriter{file: f, compressor: hf.compressor, header: fileHeader{Size: int64(fileHeaderBytes)}}
		err := w.addAll(reader, end)
		if disk.IsDamage(err) {
			damage = err
		} else if err != nil {
			return "", err
		}
		if reader.position.Seq < file.After {
			return "", errNothingNew
		}
		err = w.finish(reader.position)
		file.Last = reader.position.Seq
		file.Bytes = w.header.Size
		file.fileHeader = w.header
		return file.name(), err
	})
	switch {
	case errors.Is(err, errNothingNew):
		return reader.position, damage
	case err != nil:
		return from, err
	}
	return reader.position, cmp.Or(hf.add(file), damage)
}

var errNothingNew = errors.New("the history files have these entries already")

// fileWriter fills one history file.
type fileWriter struct {
	file       disk.File
	compressor *zstd.Encoder
	header     fileHeader
	records    []byte // of the block that is being filled
	lastSeq    uint64 // of the last transaction that was added
	skipped    bool   // that transaction was left out, and no record stands for it yet
	scratch    []byte
}

// add appends a transaction without its simulation events. If it has no other events, it joins a run of skipped
// transactions.
func (w *fileWriter) add(tx *Committed) (err error) {
	var kept bool
	w.scratch, kept, err = tx.AppendWithoutMotion(w.scratch[:0])
	if err != nil {
		return err
	}
	if kept {
		w.endSkippedRun()
	}
	w.lastSeq = tx.Seq
	w.header.LastMicros = tx.TimeMicros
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

func (w *fileWriter) beginRecord() {
	w.records = binary.AppendUvarint(w.records, w.lastSeq)
	w.records = binary.AppendUvarint(w.records, uint64(w.header.LastMicros))
}

// endSkippedRun writes one blank transaction for a run of skipped ones, so that a reader's cursor moves past them as it
// does in the journal.
func (w *fileWriter) endSkippedRun() {
	if w.skipped {
		w.beginRecord()
		w.records = world.AppendBlankTx(w.records)
	}
}

func (w *fileWriter) writeBlock() error {
	b := w.compressor.EncodeAll(w.records, make([]byte, blockHeaderBytes))
	data := b[blockHeaderBytes:]
	le.PutUint32(b, uint32(len(data)))
	le.PutUint64(b[4:], w.lastSeq)
	le.PutUint32(b[12:], disk.Checksum(0, data))
	le.PutUint32(b[16:], disk.Checksum(0, b[:16]))
	_, err := w.file.WriteAt(b, w.header.Size)
	w.header.Size += int64(len(b))
	w.records = w.records[:0]
	return err
}

// finish writes the last block, and then the header with the position at which the file ends.
func (w *fileWriter) finish(end Position) error {
	w.endSkippedRun()
	if len(w.records) > 0 {
		if err := w.writeBlock(); err != nil {
			return err
		}
	}
	w.header.Index = end.Index
	w.header.Epoch = end.Epoch
	w.header.EpochTerm = end.EpochTerm
	w.header.Batch = end.Batch
	_, err := w.file.WriteAt(w.header.encode(), 0)
	return err
}

// addAll adds the reader's transactions up to the entry at index end.
func (w *fileWriter) addAll(reader *Reader, end uint64) error {
	for {
		tx, err := reader.Next(end)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := w.add(tx); err != nil {
			return err
		}
	}
}
