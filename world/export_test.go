package world

import (
	"errors"
	"fmt"
)

// This file opens the world's insides to its tests, which are in another package because they use request and reply.

const HashBytes = hashBytes

var (
	ErrBadAnswer = errBadAnswer
	FirstInOrder = firstInOrder
)

func EventNames() (names []string) {
	for kind := range eventKindCount {
		names = append(names, kind.String())
	}
	return names
}

func (w *World) TicketCount() int64 { return w.tables[ticketTable].Len() }

func (w *World) HotDigest() any { return w.hotDigest }

// AuditRows is the part of the audit that needs no digest.
func (w *World) AuditRows() error { return errors.Join(w.auditHolders(), w.auditEntities()) }

// CompareHotRows returns an error for the first row in which two worlds differ.
func (w *World) CompareHotRows(other *World) error {
	for t := range tableCount {
		err := w.tables[t].Diff(&other.tables[t], func(key, _ []byte, _ bool) error {
			return fmt.Errorf("the worlds differ in table %d, at %q", t, key)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// EncodeBlobAgain wakes a blob in a blank world, and makes a blob of the result. It returns nil if the blob is refused.
func (w *World) EncodeBlobAgain(blob []byte) []byte {
	blank := w.Blank()
	if blank.LoadSleeper(&Sleeper{Account: "x", Sum: sumBlob(blob), Blob: blob}) != nil {
		return nil
	}
	account, _ := blank.holder("x")
	return blank.readAccountData(account).encode()
}

func firstKey(w *World, t table) (first []byte) {
	w.scan(t, nil, func(key, _ []byte) bool {
		first = append(first, key...)
		return false
	})
	return first
}

// Corruptions break a world in which "a" has item 1 and "b" exists. Each is keyed by what the audit must say.
var Corruptions = map[string]func(*World){
	"not conserved":       func(w *World) { _ = w.addBalance("b", 1, 1) },
	"more than one place": func(w *World) { _ = w.placeStack("b", stack{id: 1, kind: 1, quantity: 1}) },
	"shares its number":   func(w *World) { w.tables[ownerTable].Put(firstKey(w, ownerTable), []byte("c"), nil) },
	"stacks and has 0":    func(w *World) { w.tables[stackTable].Delete(firstKey(w, stackTable), nil) },
	"hot rows":            func(w *World) { w.tables[docTable].Put([]byte("stray row"), nil, nil) },
	"keys, names": func(w *World) {
		w.SealRecent()
		w.Evict(w.seq)
	},
}

// SleeperCorruptions do the same to a world in which "alice" is hibernated and "shop" is awake.
var SleeperCorruptions = map[string]func(w *World, alice *Sleeper){
	"both awake and hibernated": func(w *World, _ *Sleeper) { w.putCold(coldRow{key: []byte("Sshop"), value: []byte{1}}) },
	"more than one place": func(w *World, _ *Sleeper) {
		w.putCold(coldRow{key: coldItemKey(99), value: []byte("alice")})
	},
	"not conserved": func(w *World, _ *Sleeper) { _ = w.addTotal(asleepTable, 1, 1) },
	"has been altered": func(w *World, s *Sleeper) {
		w.putCold(coldRow{key: []byte("Balice"), value: s.Blob[1:]})
	},
	"do not match": func(w *World, _ *Sleeper) { w.putCold(coldRow{key: []byte("Balice")}) },
}

// EmitPiece stores a piece of a file by an event of its own, as a large deployment does.
func (t *Txn) EmitPiece(blob string) error { return t.emitPiece(blob) }
