package world

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/codec"
)

// MaxTokens bounds those that are in force.
const MaxTokens = 1000

// Token is an API token. The world has only a hash of its secret.
type Token struct {
	// ID is the seq of its creation.
	ID         uint64
	Name, Role string
	Sum        [sha256.Size]byte
}

func decodeToken(id uint64, row []byte) Token {
	r := codec.NewReader(row)
	token := Token{ID: id, Name: string(r.Bytes()), Role: string(r.Bytes())}
	copy(token.Sum[:], r.Rest())
	return token
}

// Token returns one that is in force.
func (w *World) Token(id uint64) (Token, bool) {
	var space keySpace
	row, found := w.tables[tokenTable].Get(numberKey(space[:0], int64(id)))
	return decodeToken(id, row), found
}

// Tokens returns those in force, the oldest first.
func (w *World) Tokens() (tokens []Token) {
	w.scan(tokenTable, nil, func(key, row []byte) bool { tokens = append(tokens, decodeToken(be.Uint64(key), row)); return true })
	return tokens
}

func (w *World) tokenNamed(name string) (id uint64) {
	for _, token := range w.Tokens() {
		if token.Name == name {
			id = token.ID
		}
	}
	return id
}

// CreateToken returns the new token's id.
func (t *Txn) CreateToken(name, role string, sum [sha256.Size]byte) (uint64, error) {
	if t.tokenNamed(name) != 0 {
		return 0, t.refuse("already_exists", "there is a token %s: revoke it, or give another name", name)
	} else if t.tables[tokenTable].Len() >= MaxTokens {
		return 0, t.refuse("over_cap", "a world has at most %d tokens: revoke some", MaxTokens)
	}
	e := t.namedEvent(evCreateToken, name)
	e.setText(fKind, role)
	e.setText(fBlob, string(sum[:]))
	err := t.emit(e)
	return t.seq, err
}

// RevokeToken ends a token.
func (t *Txn) RevokeToken(name string) error {
	if t.tokenNamed(name) == 0 {
		return fmt.Errorf("token %s: %w", name, ErrNotFound)
	}
	return t.emit(t.namedEvent(evRevokeToken, name))
}

func (t *Txn) namedEvent(kind eventKind, name string) *event {
	e := t.newEvent(kind)
	e.setText(fName, name)
	return e
}

func (w *World) applyCreateToken(e *event) error {
	w.put(tokenTable, numberKey(nil, int64(w.seq)), append(codec.AppendString(codec.AppendString(nil, e.text[fName]), e.text[fKind]), e.text[fBlob]...))
	return nil
}

func (w *World) applyRevokeToken(e *event) error {
	id := w.tokenNamed(e.text[fName])
	if id == 0 {
		return errors.New("there is no such token")
	}
	w.remove(tokenTable, numberKey(nil, int64(id)))
	return nil
}

// IsDisabled reports whether an operator has switched a command off.
func (w *World) IsDisabled(command string) bool {
	_, off := w.tables[disabledTable].Get(codec.Unview(command))
	return off
}

// DisabledCommands returns those that are off, in order.
func (w *World) DisabledCommands() (names []string) {
	w.scan(disabledTable, nil, func(key, _ []byte) bool { names = append(names, string(key)); return true })
	return names
}

// SwitchCommand turns a command on or off.
func (t *Txn) SwitchCommand(command string, on bool) error {
	if t.IsDisabled(command) != on {
		return nil
	} else if on {
		return t.emit(t.namedEvent(evEnableCommand, command))
	}
	return t.emit(t.namedEvent(evDisableCommand, command))
}

func (w *World) applySwitch(e *event) error {
	if e.kind == evDisableCommand {
		w.put(disabledTable, []byte(e.text[fName]), nil)
	} else {
		w.remove(disabledTable, []byte(e.text[fName]))
	}
	return nil
}

// Revert makes the transaction the compensation of earlier events, which the record names in JSON.
// Its ops then take from frozen accounts, and fill containers beyond their capacity.
// It is refused if another has come after the last seq that its plan saw, so nothing is undone twice.
func (t *Txn) Revert(record string, seen uint64) error {
	if last := t.total(revertTable, 0); uint64(last) > seen {
		return t.refuse("plan_changed", "another revert was made at seq %d", last)
	}
	e := t.newEvent(evRevert)
	e.setText(fValue, record)
	t.reverting = true
	return t.emit(e)
}

func (w *World) applyRevert(*event) error {
	w.put(revertTable, numberKey(nil, 0), binary.LittleEndian.AppendUint64(nil, w.seq))
	return nil
}
