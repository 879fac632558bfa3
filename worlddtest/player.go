package worlddtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// Player is a simulated player.
type Player struct {
	Account string
	Entity  worldd.Entity

	world *World
	heard []notice
}

type notice struct {
	world.Type
	data []byte
}

// Join brings an account's character "main" into the world, and makes the account if it is new. A refusal fails the test.
func (w *World) Join(account string) *Player {
	w.t.Helper()
	p, err := w.TryJoin(account, "", 0)
	w.must(err)
	return p
}

// TryJoin is Join for any character, with a version of the assets. It returns a refusal.
func (w *World) TryJoin(account, character string, assets int64) (*Player, error) {
	w.t.Helper()
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.CreateAccount{Account: account, IfMissing: true}) })
	account, _ = world.CleanID(account) // the op has judged it
	p := &Player{Account: account, world: w}
	former := w.seat(account, p) // first, so that it hears the hooks
	err := w.epoch().Run("join", "player/"+account, func(s *sim.Sim, t *world.Txn) error {
		id, err := s.Join(t, account, character, assets)
		p.Entity = worldd.Entity(id)
		return err
	})
	if err != nil {
		w.seat(account, former)
		return nil, err
	}
	return p, nil
}

func (w *World) seat(account string, p *Player) (former *Player) {
	w.mu.Lock()
	defer w.mu.Unlock()
	former = w.players[account]
	w.players[account] = p
	if p == nil {
		delete(w.players, account)
	}
	return former
}

func (w *World) deliver(state *world.World, n world.Notice) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for account, p := range w.players {
		if state.Hears(account, n.Scope) {
			t, _ := state.Type(n.Type)
			p.heard = append(p.heard, notice{t, slices.Clone(n.Data)})
		}
	}
}

// Leave takes the player out of the world.
func (p *Player) Leave() {
	w := p.world
	w.t.Helper()
	w.must(w.epoch().Run("leave", "player/"+p.Account, func(s *sim.Sim, t *world.Txn) error { return s.Leave(t, p.Account) }))
	w.seat(p.Account, nil)
}

// Steer sends an input for the next tick: a direction, in which a metre or more is full speed. The player also faces that way.
func (p *Player) Steer(direction space.Vec) { p.SteerAt(0, direction) }

// SteerAt sends one for a tick, and reports whether the server kept it. It drops one that is over a second ahead.
func (p *Player) SteerAt(tick int64, direction space.Vec) bool {
	return p.world.epoch().Input(p.Account, sim.Input{Tick: tick, Steer: direction, Facing: direction})
}

// Position returns where the player is.
func (p *Player) Position() (at space.Vec) {
	p.world.t.Helper()
	p.world.Do(func(tx *worldd.Tx) { at = tx.Position(p.Entity) })
	return at
}

// Call runs a command as the player. Its arguments and result pass through JSON. A refusal is a *worldd.Refusal.
func Call[A, R any](p *Player, command worldd.Command[A, R], args A) (R, error) {
	return call[R](p.world, command.Name(), p.Account, "player/"+p.Account, args, (*sim.Sim).PlayerCall)
}

// CallAs runs a command as a service does with the op call. The account need not be in the world, and may be "".
func CallAs[A, R any](w *World, account string, command worldd.Command[A, R], args A) (R, error) {
	return call[R](w, command.Name(), account, "admin", args, (*sim.Sim).Call)
}

func call[R any](w *World, command, account, actor string, args any, run func(*sim.Sim, *world.Txn, string, string, string) (string, error)) (result R, err error) {
	text, err := json.Marshal(args)
	if err != nil {
		return result, fmt.Errorf("the arguments of %s: %w", command, err)
	}
	var value string
	err = w.epoch().Run(command, actor, func(s *sim.Sim, t *world.Txn) (err error) {
		value, err = run(s, t, command, account, string(text))
		return err
	})
	if err == nil {
		err = json.Unmarshal([]byte(value), &result)
	}
	return result, err
}

// Code returns that of a refusal: the game's own, or else the engine's. It is "" for nil, and the text of any other error.
func Code(err error) string {
	switch r, refused := errors.AsType[*worldd.Refusal](err); {
	case err == nil:
		return ""
	case !refused:
		return err.Error()
	case r.GameCode != "":
		return r.GameCode
	default:
		return r.Code
	}
}

// Heard returns the notices of a kind that the player has heard since the last call.
func Heard[T any](p *Player, kind worldd.Notice[T]) (values []T) {
	w := p.world
	w.t.Helper()
	var err error
	w.mu.Lock()
	p.heard = slices.DeleteFunc(p.heard, func(n notice) bool {
		if n.Name == kind.Name() {
			var value T
			err = errors.Join(err, sim.ReadNotice(n.Type, n.data, &value))
			values = append(values, value)
		}
		return n.Name == kind.Name()
	})
	w.mu.Unlock()
	w.must(err)
	return values
}
