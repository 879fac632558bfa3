package worlddtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Player is a simulated player, which [World.Join] returns. It has no connection: its commands and inputs go straight
// to the engine.
type Player struct {
	Account string        // the account's id
	Entity  worldd.Entity // the character's entity

	world *World
	inbox []notice // the notices that Heard has not returned yet; guarded by world.mu
}

// notice is a notice that a player has received, still encoded.
type notice struct {
	world.Type
	data []byte
}

// Join brings an account's character "main" into the world, and creates the account if it is new. A refusal fails the
// test.
func (w *World) Join(account string) *Player {
	w.t.Helper()
	p, err := w.TryJoin(account, "", 0)
	w.must(err)
	return p
}

// TryJoin is like [World.Join], but returns a refusal as an error. It also takes the character's name, where "" means
// "main", and the version of the client's assets.
func (w *World) TryJoin(account, character string, assets int64) (*Player, error) {
	w.t.Helper()
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.CreateAccount{Account: account, IfMissing: true}) })
	account, _ = world.CleanID(account) // the op has already checked it
	p := &Player{Account: account, world: w}
	previous := w.setPlayer(account, p) // before the join, so that the player receives the hooks' notices
	err := w.epoch().Run("join", "player/"+account, func(s *sim.Sim, t *world.Txn) error {
		id, err := s.Join(t, account, character, assets)
		p.Entity = worldd.Entity(id)
		return err
	})
	if err != nil {
		w.setPlayer(account, previous)
		return nil, err
	}
	return p, nil
}

// setPlayer makes p the recipient of an account's notices, or nobody if p is nil. It returns the previous recipient.
func (w *World) setPlayer(account string, p *Player) (previous *Player) {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous = w.players[account]
	w.players[account] = p
	if p == nil {
		delete(w.players, account)
	}
	return previous
}

// deliver puts a notice into the inbox of each player in its scope.
func (w *World) deliver(state *world.World, n world.Notice) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for account, p := range w.players {
		if state.InScope(account, n.Scope) {
			t, _ := state.Type(n.Type)
			p.inbox = append(p.inbox, notice{t, slices.Clone(n.Data)})
		}
	}
}

// Leave takes the player out of the world at once, as an operator's kick does.
func (p *Player) Leave() {
	p.world.t.Helper()
	p.disconnect("leave", (*sim.Sim).Leave)
}

// LogOut does what a client's logout does. It is like [Player.Leave], except that [worldd.Game.KeepInWorld] can keep
// the character in the world for a while.
func (p *Player) LogOut() {
	p.world.t.Helper()
	p.disconnect("logout", (*sim.Sim).Depart)
}

func (p *Player) disconnect(reason string, leave func(*sim.Sim, *world.Txn, string) error) {
	w := p.world
	w.t.Helper()
	err := w.epoch().Run(reason, "player/"+p.Account, func(s *sim.Sim, t *world.Txn) error {
		return leave(s, t, p.Account)
	})
	w.must(err)
	w.setPlayer(p.Account, nil)
}

// Steer sends an input for the next tick: the player moves and faces in the given direction. A metre or more means full
// speed, and zero stops the player. Nothing moves until [World.Step] runs the tick.
func (p *Player) Steer(direction space.Vec) { p.SteerAt(0, direction) }

// SteerAt is like [Player.Steer] for a given tick, and reports whether the server kept the input. The server drops an
// input that is more than a second ahead.
func (p *Player) SteerAt(tick int64, direction space.Vec) bool {
	return p.world.epoch().Input(p.Account, sim.Input{Tick: tick, Steer: direction, Facing: direction})
}

// Position returns where the player is.
func (p *Player) Position() (at space.Vec) {
	p.world.t.Helper()
	p.world.Do(func(tx *worldd.Tx) { at = tx.Position(p.Entity) })
	return at
}

// Call runs a command as the player, and returns its result. The arguments and the result pass through JSON, as they do
// for a real player. A refusal is returned as a [*worldd.Refusal]; [Code] gives its code.
func Call[A, R any](p *Player, command worldd.Command[A, R], args A) (R, error) {
	return call[R](p.world, command.Name(), p.Account, "player/"+p.Account, args, (*sim.Sim).PlayerCall)
}

// CallAs runs a command for an account, as a service does with the op "call". The account need not be in the world, and
// may be "".
func CallAs[A, R any](w *World, account string, command worldd.Command[A, R], args A) (R, error) {
	return call[R](w, command.Name(), account, "admin", args, (*sim.Sim).Call)
}

// callFunc runs a command with arguments in JSON, and returns its result in JSON.
type callFunc func(s *sim.Sim, t *world.Txn, command, account, args string) (string, error)

// call runs a command for an account in a transaction of its own, which is recorded as the actor's.
func call[R any](w *World, command, account, actor string, args any, run callFunc) (result R, err error) {
	text, err := json.Marshal(args)
	if err != nil {
		return result, fmt.Errorf("the arguments of %s: %w", command, err)
	}
	var value string
	err = w.epoch().Run(command, actor, func(s *sim.Sim, t *world.Txn) (err error) {
		value, err = run(s, t, command, account, string(text))
		return err
	})
	if err != nil {
		return result, err
	}
	err = json.Unmarshal([]byte(value), &result)
	return result, err
}

// Code returns a refusal's code: the one that the game gave to [worldd.Refuse], or else the engine's, such as
// "insufficient_funds". It returns "" for nil, and the text of any other error.
func Code(err error) string {
	if err == nil {
		return ""
	}
	refusal, ok := errors.AsType[*worldd.Refusal](err)
	if !ok {
		return err.Error()
	}
	return cmp.Or(refusal.GameCode, refusal.Code)
}

// Heard returns the notices of one kind that the player has received, oldest first. It returns each notice only once.
func Heard[T any](p *Player, kind worldd.Notice[T]) (values []T) {
	w := p.world
	w.t.Helper()
	for _, n := range p.takeNotices(kind.Name()) {
		var value T
		w.must(sim.ReadNotice(n.Type, n.data, &value))
		values = append(values, value)
	}
	return values
}

// takeNotices removes the notices of one kind from the player's inbox, and returns them.
func (p *Player) takeNotices(name string) (taken []notice) {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.inbox = slices.DeleteFunc(p.inbox, func(n notice) bool {
		if n.Name == name {
			taken = append(taken, n)
		}
		return n.Name == name
	})
	return taken
}
