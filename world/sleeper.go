package world

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// ErrBlobDamaged is wrapped by the error for a hibernated account whose blob is missing or altered.
var ErrBlobDamaged = errors.New("the vault is damaged")

// BlobSum identifies a blob. It is the first half of the blob's SHA-256.
type BlobSum [16]byte

// Sleeper is a hibernated account.
type Sleeper struct {
	Account string
	Seq     uint64 // of the event that hibernated it
	Sum     BlobSum
	Size    int
	// Vaulted is set if the blob has left the checkpoints. Blob is then nil until the caller fetches it.
	Vaulted bool
	Blob    []byte
}

func sumBlob(blob []byte) BlobSum {
	sum := sha256.Sum256(blob)
	return BlobSum(sum[:len(BlobSum{})])
}

// encodeSleeperRow returns the value of a coldSleeper row: the seq of hibernation, and the blob's size and sum.
func encodeSleeperRow(seq uint64, blob []byte) []byte {
	sum := sumBlob(blob)
	return append(appendNumbers(nil, seq, uint64(len(blob))), sum[:]...)
}

// Check returns an error that wraps ErrBlobDamaged unless s.Blob is the blob that the account hibernated with.
func (s *Sleeper) Check() error {
	if s.Blob != nil && sumBlob(s.Blob) == s.Sum {
		return nil
	}
	fault := "has been altered"
	if s.Blob == nil {
		fault = "is missing"
	}
	return fmt.Errorf("%w: the blob of the account %s, hibernated at seq %d, %s, and no archive at hand has it; "+
		"give the server the --postgres and --archive that had it, or see worldctl recover --from journal --postgres URL",
		ErrBlobDamaged, s.Account, s.Seq, fault)
}

// LookupSleeper returns the record of a hibernated account, or nil if the account is not hibernated.
func LookupSleeper(cold Cold, account string) (*Sleeper, error) {
	row, err := cold.Get(appendColdKey(nil, coldSleeper, account))
	if err != nil || len(row) == 0 {
		return nil, err
	}
	r := codec.NewReader(row)
	s := &Sleeper{Account: account, Seq: r.Uint(), Size: int(r.Int())}
	copy(s.Sum[:], r.Rest())
	s.Blob, err = cold.Get(appendColdKey(nil, coldBlob, account))
	s.Vaulted = len(s.Blob) == 0
	if s.Vaulted {
		s.Blob = nil
	}
	return s, errors.Join(r.Err(), err)
}

// FindSleeper is LookupSleeper, and looks in the world's memory before the checkpoint.
func (w *World) FindSleeper(cold Cold, account string) (*Sleeper, error) {
	if w.sleepers == 0 || w.IsAwake(account) {
		return nil, nil
	}
	return LookupSleeper(layeredCold{w, cold}, account)
}

// FindItemSleeper returns the hibernated account that holds an item, or nil.
func (w *World) FindItemSleeper(cold Cold, id int64) (*Sleeper, error) {
	if _, _, awake := w.item(id); w.sleepers == 0 || awake {
		return nil, nil
	}
	account, err := layeredCold{w, cold}.Get(coldItemKey(id))
	if err != nil || len(account) == 0 {
		return nil, err
	}
	return w.FindSleeper(cold, string(account))
}

// Blank returns a world that has w's seq and catalog but no accounts. A sleeper can be loaded into it to be read.
func (w *World) Blank() *World {
	return &World{counters: counters{seq: w.seq, lastItem: w.lastItem}, catalog: w.catalog}
}

// LoadSleeper loads a sleeper into a world from Blank, where it can be read as if it were awake.
func (w *World) LoadSleeper(s *Sleeper) error {
	data, err := w.openBlob(s)
	if err != nil {
		return err
	}
	return w.insertAccountRows(s.Account, data)
}

// openBlob checks a sleeper's blob and decodes it.
func (w *World) openBlob(s *Sleeper) (*accountData, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	data, err := w.decodeBlob(s.Blob)
	if err != nil {
		return nil, fmt.Errorf("read the hibernated account %s: %w", s.Account, err)
	}
	return data, nil
}

// SleeperCount returns the number of hibernated accounts, and how many of their blobs have left the checkpoints.
func (w *World) SleeperCount() (all, vaulted int64) { return w.sleepers, w.sleepers - w.embeddedBlobs }

// Sleepers are read in pages. A page ends once it has this many sleepers, or this many bytes of blobs.
const (
	PageSleepers = 1000
	PageBytes    = 8 << 20
)

// EachSleeper calls fn for every sleeper, in the order of their ids. If fetch is not nil, it is first called with the
// vaulted sleepers of each page, to fill in their blobs.
func (w *World) EachSleeper(cold ColdIndex, fetch func([]*Sleeper) error, fn func(*Sleeper) error) error {
	from := ""
	for {
		page, next, err := w.sleeperPage(cold, from)
		if err != nil || next == "" {
			return err
		}
		vaulted := slices.DeleteFunc(slices.Clone(page), func(s *Sleeper) bool { return !s.Vaulted })
		if len(vaulted) > 0 && fetch != nil {
			if err := fetch(vaulted); err != nil {
				return err
			}
		}
		for _, s := range page {
			if err := fn(s); err != nil {
				return err
			}
		}
		from = next
	}
}

// sleeperPage returns a page of the sleepers whose ids are not below from, and where the next page begins.
// If no id is left, next is empty. Otherwise the page can still be empty, since listed accounts may have woken.
func (w *World) sleeperPage(cold ColdIndex, from string) (page []*Sleeper, next string, err error) {
	ids, err := w.coldKeys(cold, coldSleeper, from, PageSleepers)
	if err != nil {
		return nil, "", err
	}
	pageBytes := 0
	for _, id := range ids {
		if pageBytes >= PageBytes {
			break
		}
		s, err := LookupSleeper(layeredCold{w, cold}, id)
		if err != nil {
			return nil, "", err
		}
		next = id + "\x00"
		if s != nil {
			page = append(page, s)
			pageBytes += s.Size
		}
	}
	return page, next, nil
}
