package engine

import (
	"cmp"
	"errors"

	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// Order is something that a node asks for one of its players. It has one of the three. Each is safe to repeat.
type Order struct {
	Login   *sim.Login         `json:",omitempty"`
	Command *sim.PlayerCommand `json:",omitempty"`
	Logout  *sim.SessionID     `json:",omitempty"`
}

// Verdicts is what came of some orders. A command's answer is in the world, so only a login has a refusal here.
type Verdicts struct {
	// Done is how many of the orders have been carried out. The rest are to be sent again.
	Done     int
	Seq      uint64
	Refusals map[int]*world.Refusal
}

func actor(account string) string { return "player/" + account }

// Play carries out orders in turn, and returns when all that they did is durable.
func (e *Epoch) Play(orders []Order) (v Verdicts, err error) {
	c, open := e.enter()
	if !open {
		return v, ErrUnavailable
	}
	v.Refusals = map[int]*world.Refusal{}
	for _, o := range orders {
		var err error
		switch {
		case o.Login != nil:
			err = c.run("login", actor(o.Login.Account), func(t *world.Txn) error { return e.game.LogIn(t, o.Login) })
			if refused := verdict(err); refused != nil {
				v.Refusals[v.Done] = refused
				err = nil
			}
		case o.Command != nil:
			err = c.command(o.Command)
		case o.Logout != nil:
			err = c.logOut(*o.Logout, e.game.LogOut)
		}
		if passing(err) {
			break
		}
		v.Done++
	}
	v.Seq = e.working.Seq()
	return v, e.commit()
}

// passing reports an error after which an order is simply sent again.
func passing(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrOverloaded) || errors.Is(err, sim.ErrDraining)
}

// verdict returns what a player is told of any other error. It leaves out the causes that are the operator's to read.
func verdict(err error) *world.Refusal {
	switch {
	case err == nil || passing(err):
		return nil
	case errors.Is(err, world.ErrBlobDamaged):
		return &world.Refusal{Code: "vault_damaged", Message: "an account that this needs cannot be read; nothing has changed"}
	}
	return cmp.Or(sim.Verdict(err), &world.Refusal{Code: "unavailable", Message: "something that this needs cannot be read at the moment; nothing has changed"})
}

// command answers one that needs an account which is out of reach, or all the later ones would wait behind it.
func (c *call) command(command *sim.PlayerCommand) error {
	run := func(refused *world.Refusal) error {
		return c.run(c.game.Reason(command), actor(command.Account), func(t *world.Txn) error { return c.game.Command(t, command, refused) })
	}
	err := run(nil)
	if refused := verdict(err); refused != nil {
		return run(refused)
	}
	return err
}

// logOut returns only an error that ends the call. The roll call comes back to a session that is still there.
func (c *call) logOut(id sim.SessionID, end func(*world.Txn, sim.SessionID) error) error {
	err := c.run("logout", actor(id.Account), func(t *world.Txn) error { return end(t, id) })
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	return nil
}

// Pulse takes a node's report of its players.
func (e *Epoch) Pulse(p *sim.Pulse) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.game.Pulse(p)
}
