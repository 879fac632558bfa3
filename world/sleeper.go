package world

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
)

// ErrBlobDamaged is in the error for a hibernated account whose blob is missing or altered.
var ErrBlobDamaged = errors.New("the vault is damaged")

// BlobSum identifies a blob. It is the first half of its SHA-256.
type BlobSum [16]byte

// Sleeper is a hibernated account.
type Sleeper struct {
	Account string
	Seq     uint64 // of the event that hibernated it
	Sum     BlobSum
	Size    int
	// Vaulted is set if the world no longer has the blob. Whoever fetches it fills Blob in.
	Vaulted bool
	Blob    []byte
}

func sumBlob(blob []byte) BlobSum {
	sum := sha256.Sum256(blob)
	return BlobSum(sum[:len(BlobSum{})])
}

// encodeSleeperRow returns a sleeper's row.
func encodeSleeperRow(seq uint64, blob []byte) []byte {
	sum := sumBlob(blob)
	return append(appendNumbers(nil, seq, uint64(len(blob))), sum[:]...)
}

// Check returns an error unless Blob is the one that the account went to sleep with.
func (s *Sleeper) Check() error {
	fault := "has been altered"
	if s.Blob == nil {
		fault = "is missing"
	} else if sumBlob(s.Blob) == s.Sum {
		return nil
	}
	return fmt.Errorf("%w: the blob of the account %s, hibernated at seq %d, %s, and no archive at hand has it; give the server the --postgres and --archive that had it, or see worldctl recover --from journal --postgres URL", ErrBlobDamaged, s.Account, s.Seq, fault)
}

// LookupSleeper returns a hibernated account, or nil for any other.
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

// IsAwake reports whether an account is in memory. A deleted one is, until it is buried.
func (w *World) IsAwake(account string) bool {
	_, found := w.anyHolder(account)
	return found
}

// IsSystem reports whether an account is the system's.
func (w *World) IsSystem(account string) bool {
	h, _ := w.holder(account)
	return h.flags&flagSystem != 0
}

// IsFrozen reports whether an account that is awake is frozen.
func (w *World) IsFrozen(account string) bool {
	h, _ := w.holder(account)
	return h.flags&flagFrozen != 0
}

// FindSleeper is LookupSleeper for a world and the checkpoint below it.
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

// Blank returns a world with w's seq and catalog and no accounts, in which to Show a sleeper.
func (w *World) Blank() *World {
	return &World{counters: counters{seq: w.seq, lastItem: w.lastItem}, catalog: w.catalog}
}

// Show puts a sleeper into a blank world, where it reads as if it were awake.
func (w *World) Show(s *Sleeper) error {
	b, err := w.openBlob(s)
	if err != nil {
		return err
	}
	return w.insertAccountRows(s.Account, b)
}

func (w *World) openBlob(s *Sleeper) (*accountData, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	b, err := w.decodeBlob(s.Blob)
	if err != nil {
		return nil, fmt.Errorf("read the hibernated account %s: %w", s.Account, err)
	}
	return b, nil
}

// Embed takes a blob back from the vault. It is no event, so it is only for the base of a new timeline.
func (w *World) Embed(s *Sleeper) error {
	err := s.Check()
	if err == nil && s.Vaulted {
		w.putCold(coldRow{key: appendColdKey(nil, coldBlob, s.Account), value: s.Blob})
		w.embeddedBlobs++
	}
	return err
}

// SleeperCount returns the number of hibernated accounts, and how many of them are in the vault.
func (w *World) SleeperCount() (all, vaulted int64) { return w.sleepers, w.sleepers - w.embeddedBlobs }

// MaybeEmbedded returns, in order, up to limit ids that follow after. They
// include those of all sleepers, up to the last, whose blobs the world has.
func (w *World) MaybeEmbedded(cold ColdIndex, after string, limit int) ([]string, error) {
	return w.coldKeys(cold, coldBlob, after+"\x00", limit)
}

// A page of sleepers ends at either bound.
const (
	PageSleepers = 1000
	PageBytes    = 8 << 20
)

// EachSleeper calls fn for every sleeper, in order. Fetch, if set, first fills in the blobs of a page of vaulted ones.
func (w *World) EachSleeper(cold ColdIndex, fetch func([]*Sleeper) error, fn func(*Sleeper) error) error {
	for from := ""; ; {
		ids, err := w.coldKeys(cold, coldSleeper, from, PageSleepers)
		if err != nil || len(ids) == 0 {
			return err
		}
		var page, vaulted []*Sleeper
		for i, bytes := 0, 0; i < len(ids) && bytes < PageBytes; i++ {
			s, err := LookupSleeper(layeredCold{w, cold}, ids[i])
			from = ids[i] + "\x00"
			if err != nil {
				return err
			}
			if s == nil {
				continue
			}
			page = append(page, s)
			bytes = bytes + s.Size
			if s.Vaulted {
				vaulted = append(vaulted, s)
			}
		}
		if len(vaulted) > 0 && fetch != nil {
			err = fetch(vaulted)
		}
		for i := 0; i < len(page) && err == nil; i++ {
			err = fn(page[i])
		}
		if err != nil {
			return err
		}
	}
}
