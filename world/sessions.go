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

// Session is a client's login to an account that is in the world. It ends when the player leaves.
type Session struct {
	// Generation is the seq of the login, so a later session has a higher generation.
	Generation uint64
	// Proof is a hash of the secret with which the client resumes the session.
	Proof [16]byte
	// Commands is the number of commands that have been run.
	Commands int64
	// Heard is the number of the last command whose answer the client has confirmed. The world keeps the later answers.
	Heard int64
	// Lingers is set if the session only stands for a player that has stayed in the world after its client has gone.
	// Its row has no proof, and no client can resume it.
	Lingers bool
}

// Ticket identifies a login ticket. A login uses its ticket up.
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
	proofBytes := copy(s.Proof[:], r.Rest())
	s.Lingers = len(row) > 0 && proofBytes == 0
	return s
}

// Session returns an account's session, if it has one.
func (w *World) Session(account string) (Session, bool) {
	row, found := w.tables[sessionTable].Get(codec.Unview(account))
	return decodeSession(row), found
}

// EachSession calls fn for every session.
func (w *World) EachSession(fn func(account string, s Session)) {
	w.scan(sessionTable, nil, func(key, row []byte) bool {
		fn(string(key), decodeSession(row))
		return true
	})
}

func (w *World) putSession(account string, s Session) {
	row := binary.AppendUvarint(w.valueBuf[:0], s.Generation)
	row = appendNumbers(row, s.Commands, s.Heard)
	if !s.Lingers {
		row = append(row, s.Proof[:]...)
	}
	w.valueBuf = row
	w.put(sessionTable, codec.Unview(account), w.valueBuf)
}

func (s Session) answerKey(number int64) []byte {
	key := numberKey(make([]byte, 0, 2*numberBytes), int64(s.Generation))
	return numberKey(key, number)
}

// CommandAnswer returns the answer to a command, if the client has not confirmed it yet.
// The bytes are stale after the next write.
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
	blob := e.Text[field.Blob] // the ticket's id, and then the proof
	idBytes := copy(ticket.ID[:], blob)
	copy(s.Proof[:], blob[idBytes:])
	if _, online := w.Player(account); !online || w.TicketUsed(ticket) {
		return errors.New("the account is not in the world, or the ticket has been used")
	}
	w.dropSession(account)
	w.putSession(account, s)
	w.put(ticketTable, ticket.key(), nil)
	w.dropExpiredTickets(ticket)
	return nil
}

// SetLingering ends any session that a player has. If lingers is set, it begins a lingering session in its place.
func (t *Txn) SetLingering(account string, lingers bool) error {
	e := t.newEvent(EventLinger)
	e.SetText(field.Account, account)
	if lingers {
		e.SetInt(field.Flags, 1)
	}
	return t.emit(e)
}

func (w *World) applyLinger(e *Event) error {
	account := e.Text[field.Account]
	if _, online := w.Player(account); !online {
		return errors.New("the account is not in the world")
	}
	w.dropSession(account)
	if e.Int[field.Flags] != 0 {
		w.putSession(account, Session{Generation: w.seq, Lingers: true})
	}
	return nil
}

// dropExpiredTickets forgets up to two used tickets for each one that a login adds, so that the table shrinks.
// The world has no clock, but a ticket that is valid now shows which others expired long ago.
func (w *World) dropExpiredTickets(valid Ticket) {
	longAgo := valid.ExpiresUnix - 2*int64(MaxTicketLife/time.Second)
	for range 2 {
		var oldest []byte
		w.scan(ticketTable, nil, func(key, _ []byte) bool {
			oldest = append(oldest, key...)
			return false
		})
		if readNumberKey(oldest) < longAgo {
			w.remove(ticketTable, oldest)
		}
	}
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

// RecordCommand records that a session's next command has been run, and keeps its answer.
// It drops the answers up to the command numbered confirmed, which the client has received.
func (t *Txn) RecordCommand(account string, number, confirmed int64, answerJSON string) error {
	e := t.newEvent(EventCommand)
	e.SetText(field.Account, account)
	e.SetText(field.Value, answerJSON)
	e.SetInt(field.Number, number)
	e.SetInt(field.Heard, confirmed)
	return t.emit(e)
}

func (w *World) applyCommand(e *Event) error {
	s, found := w.Session(e.Text[field.Account])
	confirmed := e.Int[field.Heard]
	isNext := e.Int[field.Number] == s.Commands+1
	confirmsInOrder := s.Heard <= confirmed && confirmed <= s.Commands
	if !found || !isNext || !confirmsInOrder {
		return errors.New("there is no session, or the command is out of turn")
	}
	w.dropAnswers(s, confirmed)
	s.Commands = e.Int[field.Number]
	s.Heard = confirmed
	w.put(answerTable, s.answerKey(s.Commands), codec.Unview(e.Text[field.Value]))
	w.putSession(e.Text[field.Account], s)
	return nil
}

// auditSessions checks that each session has its player, and that the world keeps as many answers as are unconfirmed.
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
