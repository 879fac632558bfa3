package world

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// A dated key can be forgotten, because a request with an old date is refused and never run.
//
// Its cold row lies among those of the undated keys, so one lookup finds any key, whatever date a retry gives. The row
// is not in the digest of the cold rows. Each day has a digest of its own, in a hot row. So one event forgets whole
// days, by raising a floor and dropping their digests. A row that is dated before the floor counts as absent, and the
// checkpoint store deletes it later.

const (
	// DefaultKeyDays is the window of dated keys if the manifest sets none, and MaxKeyDays the longest that it may set.
	DefaultKeyDays = 30
	MaxKeyDays     = 3650
	// MaxKeyLead is how far a key's date may be ahead of the server's clock.
	MaxKeyLead = 5 * time.Minute

	// KeyRows is the first byte of the cold rows of keys.
	KeyRows = coldKey

	secondsPerDay = 24 * 60 * 60
)

// The errors of a dated key that the world does not remember. Nothing is recorded for either.
var (
	ErrKeyExpired  = errors.New("the key has expired")
	ErrKeyInFuture = errors.New("the key's date is in the future")
)

// KeyDate returns the date inside a key of the form "dk1_", 10 digits of Unix seconds, "_", and 16 or more bytes.
func KeyDate(key string) (seconds int64, isDated bool) {
	const digits, minRandomBytes = 10, 16
	rest, hasPrefix := strings.CutPrefix(key, "dk1_")
	if !hasPrefix || len(rest) < digits+1+minRandomBytes || rest[digits] != '_' {
		return 0, false
	}
	date, err := strconv.ParseUint(rest[:digits], 10, 64)
	if err != nil {
		return 0, false
	}
	return max(int64(date), 1), true
}

// KeyFloor returns the date before which keys are forgotten, in Unix seconds. It only rises.
func (w *World) KeyFloor() int64 { return w.total(keyFloorTable, 0) }

// KeyWindow returns for how long after its date a key can be used.
func (w *World) KeyWindow() time.Duration {
	return time.Duration(cmp.Or(w.catalog.KeyDays, DefaultKeyDays)) * secondsPerDay * time.Second
}

// checkKeyDate returns an error unless a dated request whose key is not remembered is certain not to have run.
// A line of a restore list may be old, since the restored world has not forgotten what it has yet to repeat.
func (w *World) checkKeyDate(req *Request) error {
	issued := time.Unix(req.IssuedAt, 0).UTC()
	now := w.now().UTC()
	isOld := !req.Exact && now.Sub(issued) > w.KeyWindow()
	if isOld || req.IssuedAt < w.KeyFloor() {
		return fmt.Errorf("%w: it is dated %s, so the world may have forgotten it, and whether it ever ran is unknown",
			ErrKeyExpired, issued.Format(time.RFC3339))
	}
	if !req.Exact && issued.Sub(now) > MaxKeyLead {
		return fmt.Errorf("%w: it is dated %s, and the server's time is %s",
			ErrKeyInFuture, issued.Format(time.RFC3339), now.Format(time.RFC3339))
	}
	return nil
}

// appendDate appends the mark with which a dated key's stored answer begins. It appends nothing for no date.
func appendDate(dst []byte, issuedAt int64) []byte {
	if issuedAt == 0 {
		return dst
	}
	return appendNumbers(dst, answerDated, issuedAt)
}

// cutDate splits a stored answer into its key's date, or 0, and the answer itself.
func cutDate(stored []byte) (issuedAt int64, answer []byte) {
	if len(stored) == 0 || stored[0] != answerDated {
		return 0, stored
	}
	r := codec.NewReader(stored[1:])
	return r.Int(), r.Rest()
}

// keyRowDate returns the date in a key's row, or 0 if it has none.
func keyRowDate(row []byte) int64 {
	r := codec.NewReader(row)
	r.Take(uint64(hashBytes))
	r.Uint() // the seq
	issuedAt, _ := cutDate(r.Rest())
	return issuedAt
}

// IsForgotten reports whether a cold row is that of a key which is dated before a floor.
func IsForgotten(key, value []byte, floor int64) bool {
	if floor == 0 || key[0] != coldKey {
		return false
	}
	issuedAt := keyRowDate(value)
	return issuedAt != 0 && issuedAt < floor
}

// keyDay is a decoded row of keyDayTable. Its size is fixed, so that each new key changes it in place.
type keyDay struct {
	digest
	keys int64
}

func decodeKeyDay(row []byte) keyDay {
	r := codec.NewReader(row)
	return keyDay{digest: digest{lo: r.Fixed(), hi: r.Fixed()}, keys: int64(r.Fixed())}
}

func (d *keyDay) addKey(hash digest) {
	d.add(hash)
	d.keys++
}

// putDatedKey writes the cold row of a dated key, and adds it to its day.
func (w *World) putDatedKey(row coldRow, issuedAt int64) {
	w.recent[len(w.recent)-1].put(row.key, row.value)

	var keyBuf [numberBytes]byte
	dayKey := numberKey(keyBuf[:0], issuedAt/secondsPerDay)
	stored, _ := w.tables[keyDayTable].Seek(dayKey)
	day := decodeKeyDay(stored)
	day.addKey(w.hashRow(coldKey, row.key[1:], row.value))
	w.keyBuf = append(w.keyBuf[:0], dayKey...)
	w.valueBuf = w.valueBuf[:0]
	for _, number := range [...]uint64{day.lo, day.hi, uint64(day.keys)} {
		w.valueBuf = binary.LittleEndian.AppendUint64(w.valueBuf, number)
	}
	w.put(keyDayTable, w.keyBuf, w.valueBuf)
}

// keyDays returns the days that have remembered keys, by their number since 1970.
func (w *World) keyDays() map[int64]keyDay {
	days := map[int64]keyDay{}
	w.scan(keyDayTable, nil, func(key, row []byte) bool {
		days[readNumberKey(key)] = decodeKeyDay(row)
		return true
	})
	return days
}

// DatedKeys returns how many dated keys the world remembers.
func (w *World) DatedKeys() (keys int64) {
	for _, day := range w.keyDays() {
		keys += day.keys
	}
	return keys
}

// OldestKeyDayEnd returns when the earliest day that has remembered keys ends, if there is such a day.
func (w *World) OldestKeyDayEnd() (end time.Time, found bool) {
	w.scan(keyDayTable, nil, func(key, _ []byte) bool {
		end = time.Unix((readNumberKey(key)+1)*secondsPerDay, 0)
		found = true
		return false
	})
	return end, found
}

// ForgetKeys forgets the keys that are dated before the end of a day, which OldestKeyDayEnd has returned.
func (t *Txn) ForgetKeys(end time.Time) error {
	if end.Unix() <= t.KeyFloor() {
		return nil
	}
	e := t.newEvent(EventForgetKeys)
	e.SetInt(field.Time, end.UnixMicro())
	return t.emit(e)
}

func (w *World) applyForgetKeys(e *Event) error {
	floor := time.UnixMicro(e.Int[field.Time]).Unix()
	if floor <= w.KeyFloor() || floor%secondsPerDay != 0 {
		return errors.New("the floor must rise, to the start of a day")
	}
	w.put(keyFloorTable, numberKey(nil, 0), binary.LittleEndian.AppendUint64(nil, uint64(floor)))
	for _, day := range w.keysWithPrefix(keyDayTable, nil) {
		if readNumberKey(day) < floor/secondsPerDay {
			w.remove(keyDayTable, day)
		}
	}
	return nil
}
