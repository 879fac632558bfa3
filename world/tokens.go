package world

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// MaxTokens bounds the number of tokens that have not been revoked.
const MaxTokens = 1000

// Token is an API token. The world stores only a hash of its secret.
type Token struct {
	// ID is the seq of the token's creation.
	ID         uint64
	Name, Role string
	// Sum is the hash of the secret.
	Sum [sha256.Size]byte
	// ExpiresMicros is 0 for a token that never expires.
	ExpiresMicros int64
	// Confirmed is the seq at which an admin last confirmed the token, or 0.
	Confirmed uint64
}

// Suspended reports whether the token is older than a restore at that seq, and has not been confirmed since.
func (t Token) Suspended(restored uint64) bool { return max(t.ID, t.Confirmed) <= restored }

// Expired reports whether the token's time has run out.
func (t Token) Expired(nowMicros int64) bool {
	return t.ExpiresMicros != 0 && t.ExpiresMicros <= nowMicros
}

// putToken writes a token's row: name | role | sum, and then, unless both are 0, expiry | confirmation.
func (w *World) putToken(token Token) {
	row := codec.AppendString(nil, token.Name)
	row = codec.AppendString(row, token.Role)
	row = append(row, token.Sum[:]...)
	if token.ExpiresMicros != 0 || token.Confirmed != 0 {
		row = appendNumbers(row, uint64(token.ExpiresMicros), token.Confirmed)
	}
	w.put(tokenTable, numberKey(nil, int64(token.ID)), row)
}

func decodeToken(id uint64, row []byte) Token {
	r := codec.NewReader(row)
	token := Token{ID: id, Name: string(r.Bytes()), Role: string(r.Bytes())}
	copy(token.Sum[:], r.Take(sha256.Size))
	if len(r.Rest()) > 0 {
		token.ExpiresMicros = r.Int()
		token.Confirmed = r.Uint()
	}
	return token
}

// Token returns the token that has an id, unless it has been revoked.
func (w *World) Token(id uint64) (Token, bool) {
	var buf keyBuffer
	row, found := w.tables[tokenTable].Get(numberKey(buf[:0], int64(id)))
	return decodeToken(id, row), found
}

// Tokens returns the tokens that have not been revoked, the oldest first.
func (w *World) Tokens() (tokens []Token) {
	w.scan(tokenTable, nil, func(key, row []byte) bool {
		tokens = append(tokens, decodeToken(bigEndian.Uint64(key), row))
		return true
	})
	return tokens
}

// TokenNamed returns the token that has a name, unless it has been revoked.
func (w *World) TokenNamed(name string) (Token, bool) {
	for _, token := range w.Tokens() {
		if token.Name == name {
			return token, true
		}
	}
	return Token{}, false
}

// IssueToken creates a token with the given one's name, role, sum and expiry, and returns its id.
func (t *Txn) IssueToken(token Token) (uint64, error) {
	if _, taken := t.TokenNamed(token.Name); taken {
		return 0, t.refuse("already_exists", "there is a token %s: revoke it, or give another name", token.Name)
	}
	if t.tables[tokenTable].Len() >= MaxTokens {
		return 0, t.refuse("over_cap", "a world has at most %d tokens: revoke some", MaxTokens)
	}
	e := t.namedEvent(EventCreateToken, token.Name)
	e.SetText(field.Kind, token.Role)
	e.SetText(field.Blob, string(token.Sum[:]))
	if token.ExpiresMicros != 0 {
		e.SetInt(field.Time, token.ExpiresMicros)
	}
	err := t.emit(e)
	return t.seq, err
}

// RevokeToken removes the token that has a name.
func (t *Txn) RevokeToken(name string) error { return t.emitForToken(EventRevokeToken, name) }

// ConfirmToken ends the suspension that an earlier restore has put on a token.
func (t *Txn) ConfirmToken(name string) error { return t.emitForToken(EventConfirmToken, name) }

// KeepRevoked removes a token from a restored world, because the history that the restore left out revoked it.
func (w *World) KeepRevoked(name string) {
	if token, found := w.TokenNamed(name); found {
		w.remove(tokenTable, numberKey(nil, int64(token.ID)))
	}
}

func (t *Txn) emitForToken(kind EventKind, name string) error {
	if _, found := t.TokenNamed(name); !found {
		return fmt.Errorf("token %s: %w", name, ErrNotFound)
	}
	return t.emit(t.namedEvent(kind, name))
}

var errNoToken = errors.New("there is no such token")

func (w *World) applyCreateToken(e *Event) error {
	token := Token{ID: w.seq, Name: e.Text[field.Name], Role: e.Text[field.Kind], ExpiresMicros: e.Int[field.Time]}
	copy(token.Sum[:], e.Text[field.Blob])
	w.putToken(token)
	return nil
}

func (w *World) applyRevokeToken(e *Event) error {
	token, found := w.TokenNamed(e.Text[field.Name])
	if !found {
		return errNoToken
	}
	w.remove(tokenTable, numberKey(nil, int64(token.ID)))
	return nil
}

func (w *World) applyConfirmToken(e *Event) error {
	token, found := w.TokenNamed(e.Text[field.Name])
	if !found {
		return errNoToken
	}
	token.Confirmed = w.seq
	w.putToken(token)
	return nil
}
