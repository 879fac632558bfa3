package engine

import (
	"cmp"
	"errors"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// PlayerRequest is a request that a node makes for one of its players. Exactly one field is set. Each kind of request
// is safe to repeat.
type PlayerRequest struct {
	Login   *sim.Login         `json:",omitempty"`
	Command *sim.PlayerCommand `json:",omitempty"`
	Logout  *sim.SessionID     `json:",omitempty"`
}

// PlayerResults is the result of a list of player requests.
type PlayerResults struct {
	// Done is how many of the requests have been carried out. The rest must be sent again.
	Done int
	// Seq is the seq of a world that has all their effects.
	Seq uint64
	// Refusals has the refused logins, by their index in the list. A command's answer is in the world instead.
	Refusals map[int]*world.Refusal
}

// playerActor returns the actor that is recorded for a player's transactions.
func playerActor(account string) string { return "player/" + account }

// ExecutePlayerRequests carries out player requests in order, and returns when all their effects are durable.
func (e *Epoch) ExecutePlayerRequests(requests []PlayerRequest) (results PlayerResults, err error) {
	c, open := e.enter()
	if !open {
		return results, ErrUnavailable
	}
	if e.paused != nil {
		e.mu.Unlock()
		return results, errPaused
	}
	results.Refusals = map[int]*world.Refusal{}
	for _, req := range requests {
		var err error
		switch {
		case req.Login != nil:
			err = c.run("login", playerActor(req.Login.Account), func(t *world.Txn) error {
				return e.game.LogIn(t, req.Login)
			})
			if refused := playerRefusal(err); refused != nil {
				results.Refusals[results.Done] = refused
				err = nil
			}
		case req.Command != nil:
			err = c.command(req.Command)
		case req.Logout != nil:
			err = c.logOut(*req.Logout, e.game.LogOut)
		}
		if isTransient(err) {
			break
		}
		results.Done++
	}
	results.Seq = e.working.Seq()
	return results, e.commit()
}

// isTransient reports whether a player request that failed with err should simply be sent again.
func isTransient(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOverloaded) || errors.Is(err, sim.ErrDraining)
}

// playerRefusal returns what a player is told of an error, or nil if there is no error or it is transient. It leaves
// out the details that only the operator should read.
func playerRefusal(err error) *world.Refusal {
	if err == nil || isTransient(err) {
		return nil
	}
	return cmp.Or(sim.RefusalFor(err), &world.Refusal{
		Code:    "unavailable",
		Message: "something that this needs cannot be read at the moment; nothing has changed",
	})
}

// command runs a player's command. If it needs an account that cannot be read, it is answered with a refusal, since the
// player's later commands would otherwise all wait behind it.
func (c *call) command(command *sim.PlayerCommand) error {
	run := func(refused *world.Refusal) error {
		return c.run(c.game.CommandReason(command), playerActor(command.Account), func(t *world.Txn) error {
			return c.game.RunCommand(t, command, refused)
		})
	}
	err := run(nil)
	if refused := playerRefusal(err); refused != nil {
		return run(refused)
	}
	return err
}

// logOut ends a session by calling end. It returns only an error that must end the call: after any other, the check for
// absent players finds the session again.
func (c *call) logOut(id sim.SessionID, end func(*world.Txn, sim.SessionID) error) error {
	err := c.run("logout", playerActor(id.Account), func(t *world.Txn) error { return end(t, id) })
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	return nil
}

// ReportPresence passes a node's report of its players to the game.
func (e *Epoch) ReportPresence(report *sim.PresenceReport) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.game.ReportPresence(report)
}
