package sim

import (
	"cmp"
	"errors"
	"slices"

	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// MaxCharacters is the most characters that one account can have.
	MaxCharacters = 64
	// DefaultCharacter is the character that joins if a request names none.
	DefaultCharacter = "main"
	// defaultMaxPlayers applies if the manifest does not set max_players.
	defaultMaxPlayers = 20_000
)

// ErrDraining is the error of a join while the server is shutting down. It leaves the request's key unused.
var ErrDraining = errors.New("the server is shutting down, and lets nobody join")

func (s *Sim) player(account string) *Entity {
	row, _ := s.world.Player(account)
	return s.entities[row.Entity]
}

// Player returns the id of an account's entity, or 0 if the account is not in the world.
func (inv *Invocation) Player(account string) int64 {
	row, _ := inv.Txn().Player(account)
	return row.Entity
}

// checkActive returns an error if an account cannot be read or is frozen.
func checkActive(t *world.Txn, account string) error {
	profile, err := t.Profile(account)
	if err != nil {
		return err
	}
	if profile.Frozen {
		return refusal("frozen", "%s is frozen", account)
	}
	return nil
}

// Join implements world.Game. An account has at most one character in the world, so any other character leaves first.
func (s *Sim) Join(t *world.Txn, account, character string, assets int64) (int64, error) {
	return s.join(t, account, character, assets, nil)
}

// join brings a character into the world, and returns its entity's id. The character appears at the requested point if
// that is in the open world and not in a wall. Otherwise it appears where it left, or at the start.
//
// While the game keeps a player in the world, a join can only take that same player back, as and where it is.
func (s *Sim) join(t *world.Txn, account, character string, assets int64, requested *space.Vec) (int64, error) {
	if s.env.Draining() {
		return 0, ErrDraining
	}
	character = cmp.Or(character, DefaultCharacter)
	if err := cmp.Or(s.checkNotReserved(account), checkActive(t, account)); err != nil {
		return 0, err
	}

	current, online := t.Player(account)
	alreadyJoined := online && current.Character == character && current.Assets == assets
	isKept, err := s.isKept(t, account)
	switch {
	case err != nil:
		return 0, err
	case alreadyJoined && (requested == nil || isKept):
		return current.Entity, takeBack(t, account)
	case isKept:
		return 0, refusal(ErrStay.Code, "%s", ErrStay.Message)
	}
	if err := s.Leave(t, account); err != nil {
		return 0, err
	}

	saved, exists := t.Character(account, character)
	if !exists {
		saved = world.Character{Entity: t.NextEntity(), Body: newBody()}
	}
	zone, at := s.locationOrStart(saved.Zone, saved.Body.Motion.Position)
	if requested != nil {
		if z := s.zoneAt(nil, *requested); z != nil && s.openWorld.terrain.Height(*requested) != space.Wall {
			zone, at = z, *requested
		}
	}
	if err := checkMayJoin(t, account, zone, !exists, assets); err != nil {
		return 0, err
	}

	body := s.standingAt(saved.Body, zone, s.freeGround(zone, at))
	if err := t.Enter(account, character, saved.Entity, assets, zone.Name, &body); err != nil {
		return 0, err
	}
	return saved.Entity, s.runHooks(t, Hook{Moment: OnJoin}, s.accountScope(account))
}

func checkMayJoin(t *world.Txn, account string, z *Zone, isNewCharacter bool, assets int64) error {
	_, players := t.Population()
	switch {
	case z == nil:
		return refusal("unknown_zone", "the manifest has no zones, so this world is a plain database")
	case players >= cmp.Or(t.Catalog().MaxPlayers, defaultMaxPlayers):
		return refusal("world_full", "the world is full, with %d players", players)
	case isNewCharacter && t.CharacterCount(account) >= MaxCharacters:
		return refusal("over_cap", "an account has at most %d characters", MaxCharacters)
	}
	// The account is checked again, because a leave hook of its previous character may have changed it.
	return cmp.Or(checkAssets(z, assets), checkActive(t, account))
}

// checkAssets refuses a client whose version of the game's assets is too old for a zone.
func checkAssets(z *Zone, assets int64) error {
	if assets >= z.Spec.Assets {
		return nil
	}
	refused := refusal("assets_outdated", "the zone %s needs version %d of the game's assets, and this client has %d",
		z.Spec.Name, z.Spec.Assets, assets)
	refused.Have = assets
	refused.Need = z.Spec.Assets
	return refused
}

// checkMayEnter refuses to let a player into another zone for which its client's assets are too old.
func (s *Sim) checkMayEnter(z *Zone, e *Entity) error {
	if !e.isPlayer() || z == e.Zone || z.Spec.Assets == 0 {
		return nil
	}
	row, _ := s.world.Player(e.Account)
	return checkAssets(z, row.Assets)
}

// Leave implements world.Game. No hook can keep a player from leaving: a hook that fails is only undone.
func (s *Sim) Leave(t *world.Txn, account string) error {
	if s.player(account) == nil {
		return nil
	}

	// A hook that deletes the account calls Leave again, and the hooks must not run a second time.
	if !slices.Contains(s.leaving, account) {
		s.leaving = append(s.leaving, account)
		defer func() { s.leaving = s.leaving[:len(s.leaving)-1] }()
		for _, handler := range s.hooks[Hook{Moment: OnLeave}] {
			if err := s.runOrUndo(t, s.accountScope(account), handler); err != nil {
				return err
			}
			if s.player(account) == nil {
				return nil
			}
		}
	}

	player := s.player(account)
	zone, at := s.openWorldLocation(player)
	if zone == nil {
		zone = player.Zone
	}
	body := s.standingAt(player.Body, zone, at)
	return t.Exit(account, zone.Name, &body)
}

// Home returns a player's location in the open world. For a player in an instance, that is where it entered from.
func (inv *Invocation) Home(player *Entity) (*Zone, space.Vec) {
	return inv.sim.openWorldLocation(player)
}

func (s *Sim) openWorldLocation(player *Entity) (*Zone, space.Vec) {
	if !player.Zone.Spec.Instance {
		return s.locationOrStart(player.Zone.Name, player.Position)
	}
	row, _ := s.world.Player(player.Account)
	return s.locationOrStart(row.HomeZone, row.Home)
}

// locationOrStart returns a saved point of the open world, with the zone that contains it now. If nothing was saved, or
// the manifest no longer covers the point, it returns the start zone and its spawn. Without a start, the zone is nil.
func (s *Sim) locationOrStart(savedZone string, at space.Vec) (*Zone, space.Vec) {
	if z := s.zoneAt(nil, at); savedZone != "" && z != nil {
		return z, at
	}
	if start := s.zones[s.world.Catalog().Start]; start != nil {
		return start, start.Spec.Spawn
	}
	return nil, at
}

// moveStrandedPlayers relocates the players whose ground a new manifest has taken away, or has made a wall. If there is
// no zone left to move them to, they leave the world.
func (s *Sim) moveStrandedPlayers() {
	for _, from := range slices.Concat(s.openZones, s.instances) {
		for _, e := range slices.Clone(from.entities) {
			if !e.isPlayer() {
				continue
			}
			to, at := from, e.Position
			if s.isStranded(e, from) {
				to, at = s.openWorldLocation(e)
			} else if from.place.terrain.Height(at) != space.Wall {
				continue
			}
			err := s.transact("manifest", serverActor, func(t *world.Txn) error {
				if to == nil {
					return s.Leave(t, e.Account)
				}
				body := s.standingAt(e.Body, to, s.freeGround(to, at))
				return t.Handoff(e.ID, to.Name, &body)
			})
			s.ReportError("rescue of players", err)
		}
	}
}

// isStranded reports whether an entity's zone is retired, or the entity is past the zone's seam or outside every zone.
func (s *Sim) isStranded(e *Entity, z *Zone) bool {
	return z.Spec.Retired || !z.Spec.Reaches(e.Position, seamMargin) || s.zoneAt(z, e.Position) == nil
}
