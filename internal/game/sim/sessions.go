package sim

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

const (
	// ResumeWindow is how long a session outlasts the last report of it. It begins again with each leader.
	ResumeWindow = 30 * time.Second
	// haltAfter stops a player who has gone silent from running on.
	haltAfter    = 1500 * time.Millisecond
	rollInterval = 250 * time.Millisecond
	// clockSlack is how far ahead the clock of the node that made a ticket may be.
	clockSlack = 10 * time.Minute
)

// SessionID names a session.
type SessionID struct {
	Account    string
	Generation uint64
}

// presence is when a node last reported a session. The world may have ended that since.
type presence struct {
	account string
	heard   time.Time
}

func (s *Sim) loadSessions() {
	s.sessions = map[uint64]*presence{}
	s.world.EachSession(func(account string, session world.Session) {
		s.sessions[session.Generation] = &presence{account, s.env.Now()}
	})
}

func (s *Sim) session(id SessionID) (world.Session, bool) {
	session, found := s.world.Session(id.Account)
	return session, found && session.Generation == id.Generation
}

// Pulse is what a node reports of its players, and no transaction records.
type Pulse struct {
	Present []uint64 // generations
	Inputs  []SessionInput
}

// SessionInput is an input of a session.
type SessionInput struct {
	SessionID
	Input
}

// Pulse takes a node's report.
func (s *Sim) Pulse(p *Pulse) {
	now := s.env.Now()
	hear := func(generation uint64) {
		if known := s.sessions[generation]; known != nil {
			known.heard = now
		}
	}
	for _, generation := range p.Present {
		hear(generation)
	}
	for _, in := range p.Inputs {
		if _, current := s.session(in.SessionID); current {
			hear(in.Generation)
			s.Input(in.Account, in.Input)
		}
	}
}

// CallRoll halts the players who have gone silent, and returns the sessions that have lapsed.
func (s *Sim) CallRoll() (lapsed []SessionID) {
	now := s.env.Now()
	if now.Sub(s.rollCall) < rollInterval {
		return nil
	}
	s.rollCall = now
	for generation, p := range s.sessions {
		silence := now.Sub(p.heard)
		id := SessionID{p.account, generation}
		if silence < haltAfter {
			continue
		}
		if _, current := s.session(id); !current {
			delete(s.sessions, generation)
		} else if silence >= ResumeWindow {
			lapsed = append(lapsed, id)
		} else if n := s.player(p.account); n.Body.Steer != (space.Vec{}) && n.Body.Input != 0 && len(n.inputs) == 0 {
			s.Input(p.account, Input{})
		}
	}
	slices.SortFunc(lapsed, func(a, b SessionID) int { return cmp.Compare(a.Generation, b.Generation) })
	return lapsed
}

// Expire is LogOut, unless the session has been heard of again.
func (s *Sim) Expire(t *world.Txn, id SessionID) error {
	if p := s.sessions[id.Generation]; p != nil && s.env.Now().Sub(p.heard) < ResumeWindow {
		return nil
	}
	return s.LogOut(t, id)
}

// LogOut takes a player out of the world, unless another session has it by now.
func (s *Sim) LogOut(t *world.Txn, id SessionID) error {
	if _, current := s.session(id); !current {
		return nil
	}
	return s.Leave(t, id.Account)
}

// Login is a client's wish to play, with a ticket whose signature has been checked.
type Login struct {
	Account, Character string
	Assets             int64
	Place              *space.Vec
	Ticket             world.Ticket
	Proof              [16]byte
	// Resume says that the client has had a session from this ticket, and wants no other.
	Resume bool
}

// LogIn begins a session, unless the account has that of the same ticket and secret.
func (s *Sim) LogIn(t *world.Txn, l *Login) error {
	now := s.env.Now()
	switch session, playing := t.Session(l.Account); {
	case playing && session.Proof == l.Proof:
		s.Pulse(&Pulse{Present: []uint64{session.Generation}})
		return nil
	case l.Resume && playing:
		return refusal(contract.Replaced.Code, "%s", contract.Replaced.Message)
	case l.Resume:
		return refusal(contract.SessionEnded.Code, "%s", contract.SessionEnded.Message)
	case t.TicketUsed(l.Ticket):
		return refusal("ticket_used", "this ticket has been used: log in again")
	case now.Unix() >= l.Ticket.ExpiresUnix || l.Ticket.ExpiresUnix > now.Add(world.MaxTicketLife+clockSlack).Unix():
		return refusal("ticket_expired", "this ticket has expired: log in again")
	}
	if _, err := s.join(t, l.Account, l.Character, l.Assets, l.Place); err != nil {
		return err
	}
	n := s.player(l.Account)
	if n == nil {
		return refusal("unknown_account", "%s has been deleted", l.Account) // by a hook
	}
	// What the last session asked for is not this one's wish.
	b := n.Body
	n.inputs = nil
	if b.Input != 0 {
		b.Input = 0
		b.Steer = space.Vec{}
		if err := t.Move(n.ID, &b); err != nil {
			return err
		}
	}
	if err := t.Login(l.Account, l.Character, l.Ticket, l.Proof); err != nil {
		return err
	}
	s.sessions[t.Seq()] = &presence{l.Account, now}
	return nil
}

// PlayerCommand is a numbered command of a session.
type PlayerCommand struct {
	SessionID
	Number, Heard int64
	Name          string
	Args          []byte
}

// Reason returns what the journal gives as a command's. A name that the game lacks is a player's text, and stays out.
func (s *Sim) Reason(c *PlayerCommand) string {
	if s.commands[c.Name] == nil {
		return "command"
	}
	return c.Name
}

// Command runs a session's next command, and records the answer. It ignores any other command.
// With a refusal it records that, and does not run the command.
func (s *Sim) Command(t *world.Txn, c *PlayerCommand, refused *world.Refusal) error {
	session, current := s.session(c.SessionID)
	heard := min(max(c.Heard, session.Heard), session.Commands)
	if !current || c.Number != session.Commands+1 || c.Number-heard > contract.CommandWindow {
		return nil
	}
	if refused == nil {
		saved := t.Save()
		err := s.runCommand(t, c, heard)
		if err == nil {
			err = t.Release(saved)
		}
		refused = Verdict(err)
		if refused == nil {
			return err
		}
		t.Restore(saved)
	}
	return t.Answer(c.Account, c.Number, heard, string(append(reply.AppendRefusal([]byte{'{'}, refused), '}')))
}

func (s *Sim) runCommand(t *world.Txn, c *PlayerCommand, heard int64) error {
	scan := jsonscan.New(cmp.Or(string(c.Args), "null"))
	args := scan.Canonical(world.MaxArgsBytes)
	scan.End()
	if scan.Err() != nil {
		return refusal("invalid_request", "args of %s: %.500v", c.Name, scan.Err())
	}
	value, err := s.PlayerCall(t, c.Name, c.Account, args)
	if _, current := s.session(c.SessionID); err != nil || !current {
		return err
	}
	return t.Answer(c.Account, c.Number, heard, `{"value":`+value+`}`)
}

// Verdict returns what a player is told of an error that would come again, or nil.
func Verdict(err error) *world.Refusal {
	switch refused, is := errors.AsType[*world.Refusal](err); {
	case is:
		return refused
	case errors.Is(err, ErrBadArgs):
		return refusal("invalid_request", "%.500v", err)
	case errors.Is(err, ErrGameFailed):
		return refusal("game_failed", "%v", err)
	}
	return nil
}
