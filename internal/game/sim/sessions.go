package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// ResumeWindow is how long a session lasts after a node last reported it. The wait starts again with each leader.
	ResumeWindow = 30 * time.Second
	// haltAfter is how long a player keeps moving after its session was last reported.
	haltAfter = 1500 * time.Millisecond
	// sessionCheckInterval is the least time between two scans for silent sessions.
	sessionCheckInterval = 250 * time.Millisecond
	// maxClockSkew is how far ahead the clock of the node that issued a ticket may be.
	maxClockSkew = 10 * time.Minute
)

// SessionID identifies a session.
type SessionID struct {
	Account    string
	Generation uint64
}

// presence records when a node last reported a session. The session may have ended in the world since then.
type presence struct {
	account    string
	reportedAt time.Time // for a lingering session, when it began
	lingers    bool
}

// loadSessions treats each of the world's sessions as if it had just been reported.
func (s *Sim) loadSessions() {
	s.sessions = map[uint64]*presence{}
	s.world.EachSession(func(account string, session world.Session) {
		s.sessions[session.Generation] = &presence{account: account, reportedAt: s.env.Now(), lingers: session.Lingers}
	})
}

// session returns the account's session, and whether that is still the session which id names.
func (s *Sim) session(id SessionID) (_ world.Session, isCurrent bool) {
	session, found := s.world.Session(id.Account)
	return session, found && session.Generation == id.Generation
}

// PresenceReport is what a node tells the leader about its players: which are still connected, and their inputs. No
// transaction records it.
type PresenceReport struct {
	Present []uint64 // the generations of the connected sessions
	Inputs  []SessionInput
}

// SessionInput is an input together with the session that sent it.
type SessionInput struct {
	SessionID
	Input
}

// ReportPresence notes that the reported sessions are still connected, and queues their inputs.
func (s *Sim) ReportPresence(report *PresenceReport) {
	now := s.env.Now()
	markPresent := func(generation uint64) {
		if known := s.sessions[generation]; known != nil {
			known.reportedAt = now
		}
	}

	for _, generation := range report.Present {
		markPresent(generation)
	}
	for _, in := range report.Inputs {
		if _, isCurrent := s.session(in.SessionID); isCurrent {
			markPresent(in.Generation)
			s.QueueInput(in.Account, in.Input)
		}
	}
}

// CheckSessions halts the players whose sessions have gone silent, and returns the sessions that have been silent for
// the whole ResumeWindow or are lingering, oldest first. It does nothing if it has run within the last
// sessionCheckInterval.
func (s *Sim) CheckSessions() (expired []SessionID) {
	now := s.env.Now()
	if now.Sub(s.lastSessionCheck) < sessionCheckInterval {
		return nil
	}
	s.lastSessionCheck = now

	for generation, known := range s.sessions {
		silence := now.Sub(known.reportedAt)
		if silence < haltAfter && !known.lingers {
			continue
		}
		id := SessionID{Account: known.account, Generation: generation}
		_, isCurrent := s.session(id)
		switch {
		case !isCurrent:
			delete(s.sessions, generation)
		case silence >= ResumeWindow || known.lingers:
			expired = append(expired, id)
		default:
			s.halt(known.account)
		}
	}
	slices.SortFunc(expired, func(a, b SessionID) int { return cmp.Compare(a.Generation, b.Generation) })
	return expired
}

// halt stops a player that is still following its client's last input.
func (s *Sim) halt(account string) {
	player := s.player(account)
	steeredByClient := player.Body.Steer != (space.Vec{}) && player.Body.Input != 0
	if steeredByClient && len(player.inputs) == 0 {
		s.QueueInput(account, Input{})
	}
}

// ExpireSession logs out a session that was found expired, unless a node has reported it again since. It ends a
// lingering session if its time has come.
func (s *Sim) ExpireSession(t *world.Txn, id SessionID) error {
	if session, isCurrent := s.session(id); isCurrent && session.Lingers {
		return s.leaveIfFree(t, id)
	}
	if known := s.sessions[id.Generation]; known != nil && s.env.Now().Sub(known.reportedAt) < ResumeWindow {
		return nil
	}
	return s.LogOut(t, id)
}

// LogOut ends a session, and lets its player depart. It does nothing if the session has ended or been replaced.
func (s *Sim) LogOut(t *world.Txn, id SessionID) error {
	if _, isCurrent := s.session(id); !isCurrent {
		return nil
	}
	return s.Depart(t, id.Account)
}

// Login is a client's request to play. The signature of its ticket has already been checked.
type Login struct {
	Account, Character string
	// Assets is the version of the game's assets that the client has.
	Assets int64
	// Place, if not nil, is the point of the open world at which the character should appear.
	Place  *space.Vec
	Ticket world.Ticket
	// Proof is the hash of the secret with which the client resumes its session.
	Proof [16]byte
	// Resume says that the client has already had a session from this ticket, and does not want a new session.
	Resume bool
}

// LogIn begins a session. If the account's session has the same proof, the login is a resume, and commits nothing.
func (s *Sim) LogIn(t *world.Txn, login *Login) error {
	now := s.env.Now()
	session, playing := t.Session(login.Account)
	playing = playing && !session.Lingers
	switch {
	case playing && session.Proof == login.Proof:
		s.ReportPresence(&PresenceReport{Present: []uint64{session.Generation}})
		return nil
	case login.Resume && playing:
		return refusal(contract.Replaced.Code, "%s", contract.Replaced.Message)
	case login.Resume:
		return refusal(contract.SessionEnded.Code, "%s", contract.SessionEnded.Message)
	case t.TicketUsed(login.Ticket):
		return refusal("ticket_used", "this ticket has been used: log in again")
	case !ticketIsLive(login.Ticket, now):
		return refusal("ticket_expired", "this ticket has expired: log in again")
	}

	if _, err := s.join(t, login.Account, login.Character, login.Assets, login.Place); err != nil {
		return err
	}
	player := s.player(login.Account)
	if player == nil { // a hook has deleted the account
		return refusal("unknown_account", "%s has been deleted", login.Account)
	}
	if err := forgetInputs(t, player); err != nil {
		return err
	}

	if err := t.Login(login.Account, login.Character, login.Ticket, login.Proof); err != nil {
		return err
	}
	s.sessions[t.Seq()] = &presence{account: login.Account, reportedAt: now}
	return nil
}

// ticketIsLive reports whether a ticket has not expired, and does not last longer than any ticket may.
func ticketIsLive(ticket world.Ticket, now time.Time) bool {
	latestExpiry := now.Add(world.MaxTicketLife + maxClockSkew)
	return now.Unix() < ticket.ExpiresUnix && ticket.ExpiresUnix <= latestExpiry.Unix()
}

// forgetInputs discards what the previous session asked of a player, so that it does not carry over to a new session.
func forgetInputs(t *world.Txn, player *Entity) error {
	player.inputs = nil
	body := player.Body
	if body.Input == 0 {
		return nil
	}
	body.Input = 0
	body.Steer = space.Vec{}
	return t.Move(player.ID, &body)
}

// IsAttended reports whether an account's player is in the world, and has not been left alone by its client.
func (inv *Invocation) IsAttended(account string) bool {
	inv.requireScene()
	session, hasSession := inv.Txn().Session(account)
	if !hasSession {
		return inv.Player(account) != 0
	}
	known := inv.sim.sessions[session.Generation]
	isSilent := known != nil && inv.sim.env.Now().Sub(known.reportedAt) >= haltAfter
	return !session.Lingers && !isSilent
}
