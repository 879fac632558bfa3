package world

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// MaxTicketLife bounds how long a ticket is good for, and so how long a used one is remembered.
const MaxTicketLife = time.Hour

// Session is a client's hold on an account that is in the world. It ends when the player leaves.
type Session struct {
	// Generation is the seq of its login, so a later one has a higher.
	Generation uint64
	// Proof is a hash of the secret with which the client resumes it.
	Proof [16]byte
	// Commands have been run. The client has the answers up to Heard, and the world has the rest.
	Commands, Heard int64
}

// Ticket names one that a login uses up.
type Ticket struct {
	ID          [16]byte
	ExpiresUnix int64
}

func (t Ticket) key() []byte { return append(numberKey(nil, t.ExpiresUnix), t.ID[:]...) }

// TicketUsed reports whether a ticket that has not expired has been used.
func (w *World) TicketUsed(t Ticket) bool {
	_, used := w.tables[ticketTable].Get(t.key())
	return used
}

func decodeSession(row []byte) Session {
	r := codec.NewReader(row)
	s := Session{Generation: r.Uint(), Commands: r.Int(), Heard: r.Int()}
	copy(s.Proof[:], r.Rest())
	return s
}

// Session returns an account's session, if it has one.
func (w *World) Session(account string) (Session, bool) {
	row, found := w.tables[sessionTable].Get(codec.Unview(account))
	return decodeSession(row), found
}

// EachSession gives every session.
func (w *World) EachSession(fn func(account string, s Session)) {
	w.scan(sessionTable, nil, func(key, row []byte) bool {
		fn(string(key), decodeSession(row))
		return true
	})
}

func (w *World) putSession(account string, s Session) {
	w.valueBuf = append(appendNumbers(binary.AppendUvarint(w.valueBuf[:0], s.Generation), s.Commands, s.Heard), s.Proof[:]...)
	w.put(sessionTable, codec.Unview(account), w.valueBuf)
}

func (s Session) answerKey(number int64) []byte {
	return numberKey(numberKey(make([]byte, 0, 16), int64(s.Generation)), number)
}

// CommandAnswer returns the answer to a command that the client has not confirmed. It is stale after the next write.
func (w *World) CommandAnswer(s Session, number int64) ([]byte, bool) {
	return w.tables[answerTable].Get(s.answerKey(number))
}

// Login begins a session for a player, in place of any that it has.
func (t *Txn) Login(account, character string, ticket Ticket, proof [16]byte) error {
	e := t.newEvent(EventLogin)
	e.SetText(field.Account, account)
	e.SetText(field.Name, character)
	e.SetText(field.Blob, string(ticket.ID[:])+string(proof[:]))
	e.SetInt(field.Time, ticket.ExpiresUnix)
	return t.emit(e)
}

func (w *World) applyLogin(e *Event) error {
	account := e.Text[field.Account]
	ticket := Ticket{ExpiresUnix: e.Int[field.Time]}
	s := Session{Generation: w.seq}
	copy(s.Proof[:], e.Text[field.Blob][copy(ticket.ID[:], e.Text[field.Blob]):])
	if _, online := w.Player(account); !online || w.TicketUsed(ticket) {
		return errors.New("the account is not in the world, or the ticket has been used")
	}
	w.dropSession(account)
	w.putSession(account, s)
	w.put(ticketTable, ticket.key(), nil)
	// The world has no clock, but a ticket that is good now shows which are long expired. Two go for the one that comes.
	for range 2 {
		var oldest []byte
		w.scan(ticketTable, nil, func(key, _ []byte) bool {
			oldest = append(oldest, key...)
			return false
		})
		if int64(bigEndian.Uint64(oldest)) < ticket.ExpiresUnix-2*int64(MaxTicketLife/time.Second) {
			w.remove(ticketTable, oldest)
		}
	}
	return nil
}

func (w *World) dropSession(account string) {
	if s, found := w.Session(account); found {
		w.dropAnswers(s, s.Commands)
		w.remove(sessionTable, []byte(account))
	}
}

func (w *World) dropAnswers(s Session, upTo int64) {
	for number := s.Heard + 1; number <= upTo; number++ {
		w.remove(answerTable, s.answerKey(number))
	}
}

// Answer records that a session's next command has been run, and drops the answers up to heard.
func (t *Txn) Answer(account string, number, heard int64, answerJSON string) error {
	e := t.newEvent(EventCommand)
	e.SetText(field.Account, account)
	e.SetText(field.Value, answerJSON)
	e.SetInt(field.Number, number)
	e.SetInt(field.Heard, heard)
	return t.emit(e)
}

func (w *World) applyCommand(e *Event) error {
	s, found := w.Session(e.Text[field.Account])
	if !found || e.Int[field.Number] != s.Commands+1 || e.Int[field.Heard] < s.Heard || e.Int[field.Heard] > s.Commands {
		return errors.New("there is no session, or the command is out of turn")
	}
	w.dropAnswers(s, e.Int[field.Heard])
	s.Commands = e.Int[field.Number]
	s.Heard = e.Int[field.Heard]
	w.put(answerTable, s.answerKey(s.Commands), codec.Unview(e.Text[field.Value]))
	w.putSession(e.Text[field.Account], s)
	return nil
}

// auditSessions checks that each has its player, and just the answers that it counts.
func (w *World) auditSessions() (err error) {
	var answers int64
	w.EachSession(func(account string, s Session) {
		if _, online := w.Player(account); !online {
			err = errors.New("the session of " + account + " has no player")
		}
		answers += s.Commands - s.Heard
	})
	if err == nil && answers != w.tables[answerTable].Len() {
		err = errors.New("an answer has no session")
	}
	return err
}

// SessionCount returns the number of players' sessions.
func (w *World) SessionCount() int64 { return w.tables[sessionTable].Len() }
