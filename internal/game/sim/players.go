package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// MaxCharacters bounds those of one account.
	MaxCharacters    = 64
	DefaultCharacter = "main"
)

// The errors that leave a key unused.
var (
	ErrBadArgs  = errors.New("args")
	ErrDraining = errors.New("the server is shutting down, and lets nobody join")
)

func (s *Sim) player(account string) *Node {
	p, _ := s.world.Player(account)
	return s.nodes[p.Entity]
}

// Player returns an account's entity, or nil.
func (tx *Tx) Player(account string) *Node {
	tx.Txn()
	return tx.sim.player(account)
}

// as returns the role of a handler that runs for an account, which is in its player's zone.
func (s *Sim) as(account string) role {
	r := role{account: strings.Clone(account)}
	if n := s.player(account); n != nil {
		r.zone = n.Zone
	}
	return r
}

func checkActive(t *world.Txn, account string) error {
	profile, err := t.Profile(account)
	if err == nil && profile.Frozen {
		return refusal("frozen", "%s is frozen", account)
	}
	return err
}

// Call implements world.Game, for a service.
func (s *Sim) Call(t *world.Txn, command, account, args string) (string, error) {
	return s.call(t, command, account, args, world.MaxArgsBytes)
}

func (s *Sim) call(t *world.Txn, command, account, args string, maxResultBytes int) (string, error) {
	c := s.commands[command]
	if c == nil {
		return "", refusal("unknown_command", "the game has no command %s", command)
	}
	if t.IsDisabled(command) {
		return "", refusal("command_disabled", "%s is switched off for now", command)
	}
	var result any
	run, err := c.Bind(cmp.Or(args, "null"), &result)
	if err != nil {
		return "", fmt.Errorf("%w of %s: %w", ErrBadArgs, command, err)
	}
	if account != "" {
		if err := checkActive(t, account); err != nil {
			return "", err
		}
	}
	var value string
	err = s.invoke(t, s.as(account), &c.Label, func(tx *Tx) error {
		if err := run(tx); err != nil {
			return err
		}
		text, err := json.Marshal(result) // in here, since it can run the game's code
		scan := jsonscan.New(string(text))
		value = scan.Canonical(maxResultBytes)
		if err != nil || scan.Err() != nil {
			return fmt.Errorf("its result cannot be sent: %w", cmp.Or(err, scan.Err()))
		}
		return nil
	})
	return value, err
}

// PlayerCall is Call for a player's own command.
func (s *Sim) PlayerCall(t *world.Txn, command, account, args string) (string, error) {
	if c := s.commands[command]; c != nil && c.ServicesOnly {
		return "", refusal("unknown_command", "the game has no command %s", command)
	}
	if s.player(account) == nil {
		return "", refusal("not_in_world", "%s is not in the world", account)
	}
	if len(args) > contract.MaxArgsBytes {
		return "", refusal("too_large", "a player's command has at most %d bytes of arguments", contract.MaxArgsBytes)
	}
	return s.call(t, command, account, args, contract.MaxValueBytes)
}

// Join implements world.Game. An account has one character in the world, so another that is there leaves.
func (s *Sim) Join(t *world.Txn, account, character string, assets int64) (int64, error) {
	return s.join(t, account, character, assets, nil)
}

// join puts the character at a place in the open world, if it is given one that has ground.
func (s *Sim) join(t *world.Txn, account, character string, assets int64, place *space.Vec) (int64, error) {
	if s.env.Draining() {
		return 0, ErrDraining
	}
	character = cmp.Or(character, DefaultCharacter)
	if err := checkActive(t, account); err != nil {
		return 0, err
	}
	if p, online := t.Player(account); online && p.Character == character && p.Assets == assets && place == nil {
		return p.Entity, nil
	}
	if err := s.Leave(t, account); err != nil {
		return 0, err
	}
	c, known := t.Character(account, character)
	if !known {
		c = world.Character{Entity: t.NextEntity(), Body: newBody()}
	}
	z, at := s.refuge(c.Zone, c.Body.Motion.Position)
	if place != nil && s.zoneAt(nil, *place) != nil && s.outside.terrain.Height(*place) != space.Wall {
		z = s.zoneAt(nil, *place)
		at = *place
	}
	if err := s.checkRoom(t, account, z, known, assets); err != nil {
		return 0, err
	}
	if err := t.Enter(account, character, c.Entity, assets, z.Name, new(s.standing(c.Body, z, at))); err != nil {
		return 0, err
	}
	return c.Entity, s.runHooks(t, Hook{Moment: OnJoin}, s.as(account))
}

func (s *Sim) checkRoom(t *world.Txn, account string, z *Zone, known bool, assets int64) error {
	_, players := t.Population()
	switch most := cmp.Or(t.Catalog().MaxPlayers, defaultMaxPlayers); {
	case z == nil:
		return refusal("unknown_zone", "the manifest has no zones, so this world is a plain database")
	case players >= most:
		return refusal("world_full", "the world is full, with %d players", players)
	case !known && t.CharacterCount(account) >= MaxCharacters:
		return refusal("over_cap", "an account has at most %d characters", MaxCharacters)
	}
	return cmp.Or(gate(z, assets), checkActive(t, account)) // a hook of the character that left may have changed it
}

// Leave implements world.Game. No hook can keep a player from leaving: one that fails is only undone.
func (s *Sim) Leave(t *world.Txn, account string) error {
	if s.player(account) == nil {
		return nil
	}
	// A hook that deletes the account comes here again.
	if !slices.Contains(s.leaving, account) {
		s.leaving = append(s.leaving, account)
		defer func() { s.leaving = s.leaving[:len(s.leaving)-1] }()
		for _, hook := range s.hooks[Hook{Moment: OnLeave}] {
			if err := s.runOrUndo(t, s.as(account), hook); err != nil || s.player(account) == nil {
				return err
			}
		}
	}
	n := s.player(account)
	z, at := s.home(n)
	if z == nil {
		z = n.Zone
	}
	return t.Exit(account, z.Name, new(s.standing(n.Body, z, at)))
}

// runOrUndo returns only an error that is not the handler's.
func (s *Sim) runOrUndo(t *world.Txn, as role, h *Handler) error {
	saved := t.Save()
	err := s.invoke(t, as, &h.Label, func(tx *Tx) error { return tx.Try(func() error { return h.Run(tx) }) })
	if _, refused := errors.AsType[*world.Refusal](err); refused || errors.Is(err, ErrGameFailed) {
		t.Restore(saved)
		s.unheard(h.Label, err)
		return nil
	}
	if err != nil {
		return err
	}
	return t.Release(saved)
}

// rescuePlayers moves those whose ground a new manifest has taken away.
func (s *Sim) rescuePlayers() {
	for _, from := range slices.Concat(s.open, s.instances) {
		for _, n := range slices.Clone(from.members) {
			if n.Account == "" || !from.Spec.Retired && from.Spec.Reaches(n.Position, seamReach) && s.zoneAt(from, n.Position) != nil {
				continue
			}
			z, at := s.home(n)
			s.unheard("rescue of players", s.host("manifest", ownActor, func(t *world.Txn) error {
				if z == nil {
					return s.Leave(t, n.Account)
				}
				return t.Handoff(n.ID, z.Name, new(s.standing(n.Body, z, at)))
			}))
		}
	}
}
