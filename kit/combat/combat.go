// Package combat gives players and other entities health and mana, abilities, potions, death and respawning.
//
// An entity that takes part is called a fighter, and has the component [Vitals]. Every player is a fighter.
// [Combat.Enlist] makes one of any other entity.
package combat

import (
	"errors"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
)

// Players is the team that every player is on.
const Players = "players"

const (
	// maxSeconds bounds each time in the settings.
	maxSeconds = 1e6
	// hitRadius is how far from its target a Hit notice is sent.
	hitRadius = 50 * space.Metre
)

// Stats are a fighter's base stats. Gear adds to them, through its stats that have the same names as the JSON fields.
type Stats struct {
	Health int32 `json:"health"` // the most that the fighter can have
	Mana   int32 `json:"mana"`   // likewise
	Power  int32 `json:"power"`  // is added to the damage and the healing that it does
	Armour int32 `json:"armour"` // is subtracted from the damage that it takes, down to 1
}

// settings is the table [game.combat], which applies to players.
type settings struct {
	Stats
	Abilities      []string `json:"abilities"`       // those that players can use
	Speed          float64  `json:"speed"`           // metres a second
	Respawn        float64  `json:"respawn"`         // seconds from a death until the player can respawn
	GlobalCooldown float64  `json:"global_cooldown"` // seconds between any two abilities, of any fighter
	RegenPercent   uint8    `json:"regen_percent"`   // of full health and mana, regained each second
	Fight          float64  `json:"fight"`           // seconds for which a blow keeps a player in a fight
}

var defaults = settings{
	Stats:          Stats{Health: 100, Mana: 100},
	Speed:          6,
	Respawn:        5,
	GlobalCooldown: 0.5,
	RegenPercent:   2,
	Fight:          6,
}

func (s settings) Check() error {
	badSpeed := s.Speed <= 0 || s.Speed > 100
	badTime := min(s.Respawn, s.GlobalCooldown, s.Fight) < 0 || max(s.Respawn, s.GlobalCooldown, s.Fight) > maxSeconds
	if s.Health < 1 || badSpeed || badTime {
		return errors.New("health is 1 or more, speed over 0 and at most 100, and a time 0 to a million seconds")
	}
	return nil
}

// Vitals is the component that every fighter has. A fighter with a Health of 0 is dead.
type Vitals struct {
	Health    int32  `json:"health"`
	MaxHealth int32  `json:"max_health"`
	Mana      int32  `json:"mana"`
	MaxMana   int32  `json:"max_mana"`
	Team      string `json:"team"` // a fighter harms other teams, and heals its own
	Died      int64  `json:"died"` // the tick of its death, if it is dead
}

// Hit describes a change to a fighter's health by an ability or a potion.
type Hit struct {
	By      worldd.Entity `json:"by"`
	Target  worldd.Entity `json:"target"`
	Ability string        `json:"ability"` // or the kind of potion
	Change  int32         `json:"change"`  // negative for damage
	Fatal   bool          `json:"fatal"`
	// Evaded says why the ability did no harm, in words for the attacker. It is empty for any other hit.
	Evaded string `json:"evaded"`
}

// Combat is the combat module, which [Add] returns.
type Combat struct {
	// Use ("combat.use") makes the caller use one of the abilities that [game.combat] lists. See [Combat.Begin].
	Use worldd.Command[Order, struct{}]
	// Drink ("combat.drink") uses up a potion from the caller's bag. It refuses to waste one, as "no_need".
	Drink worldd.Command[Dose, struct{}]
	// Respawn ("combat.respawn") revives a dead player, at the spawn point of its zone of the open world.
	Respawn worldd.Command[struct{}, struct{}]
	// Vitals ("vitals") is the component of every fighter.
	Vitals worldd.Component[Vitals]
	// Casting ("cast") is the component of a fighter that is casting.
	Casting worldd.Component[Cast]
	// Cooldowns ("cooldowns") is the component with a fighter's cooldowns. It can include some that have ended.
	Cooldowns worldd.Component[[]Cooldown]
	// Hit ("combat.hit") is a cosmetic notice to the players within 50 m of a hit.
	Hit worldd.Notice[Hit]

	rules *rules.Rules
	gear  *gear.Gear              // may be nil
	base  worldd.Component[Stats] // of a fighter that is not a player
	// speed is the manifest's speed, as it was when it was last given to a player. So a speed that the game has set
	// itself is replaced only when the manifest's speed changes.
	speed     worldd.Component[float64]
	settings  worldd.Settings[settings]
	abilities worldd.Settings[abilities]
	potions   worldd.Settings[map[string]potion]
	// fightEnds is the tick until which a player is in a fight.
	fightEnds worldd.Component[int64]
	// steady marks a fighter that is no player, and whose last cast was interrupted.
	steady   worldd.Component[bool]
	evasions []func(tx *worldd.Tx, by, target worldd.Entity) string
	onHit    []func(*worldd.Tx, Hit)
	players  worldd.Query
}

// Add declares the module on a game. The gear module worn adds to players' stats, and may be nil. The settings are the
// manifest's tables [game.combat], [game.abilities.NAME] and [game.potions.KIND].
func Add(g *worldd.Game, worn *gear.Gear) *Combat {
	c := &Combat{rules: rules.Of(g), gear: worn}
	c.abilities = worldd.NewSettings(g, "abilities", abilities{})
	c.settings = worldd.NewSettings(g, "combat", defaults)
	c.potions = worldd.NewSettings(g, "potions", map[string]potion{})
	g.Check(c.checkPotions)
	g.Check(c.checkPlayerAbilities)

	c.Hit = worldd.NewCosmetic[Hit](g, "combat.hit")
	c.Vitals = worldd.NewComponent[Vitals](g, "vitals", worldd.Nearby)
	c.Casting = worldd.NewComponent[Cast](g, "cast", worldd.Nearby)
	c.Cooldowns = worldd.NewComponent[[]Cooldown](g, "cooldowns", worldd.OwnerOnly)
	c.base = worldd.NewComponent[Stats](g, "stats", worldd.ServerOnly)
	c.speed = worldd.NewComponent[float64](g, "combat.speed", worldd.ServerOnly)
	c.fightEnds = worldd.NewComponent[int64](g, "combat.fight", worldd.ServerOnly)
	c.steady = worldd.NewComponent[bool](g, "combat.steady", worldd.ServerOnly)
	c.players = worldd.NewQuery(g, worldd.IsPlayer)

	c.Use = worldd.NewCommand(g, "combat.use", c.use)
	c.Respawn = worldd.NewCommand(g, "combat.respawn", c.respawn)
	c.Drink = worldd.NewCommand(g, "combat.drink", c.drink)
	g.System(worldd.Act, "combat.casts", c.runCasts)
	g.System(worldd.Settle, "combat.regen", c.regenerate)
	g.OnJoin(c.join)
	g.KeepInWorld(func(tx *worldd.Tx) bool { return c.IsInFight(tx, tx.Player()) })
	c.rules.LimitActing(c.checkIsAlive)
	c.rules.LimitTravel(c.checkIsAtPeace)
	return c
}

// checkIsAlive refuses a dead fighter as "dead".
func (c *Combat) checkIsAlive(tx *worldd.Tx, e worldd.Entity) error {
	if vitals, isFighter := c.Vitals.Get(tx, e); isFighter && vitals.Health == 0 {
		return worldd.Refuse("dead", "you cannot do that while you are dead")
	}
	return nil
}

func (c *Combat) checkPlayerAbilities(m worldd.Manifest) error {
	for _, name := range c.settings.In(m).Abilities {
		if err := c.CheckAbility(m, name); err != nil {
			return fmt.Errorf("[game.combat]: %w", err)
		}
	}
	return nil
}

// OnHit registers fn to be called after each hit, in the hit's transaction. Call OnHit while the game is being
// declared, and not from a handler.
func (c *Combat) OnHit(fn func(*worldd.Tx, Hit)) { c.onHit = append(c.onHit, fn) }

// AddEvasion registers fn to be asked before an ability harms a fighter. If fn returns a reason, the ability is spent
// but does that fighter no harm, and the [Hit] notice has the reason. OnHit's functions are not called. Call AddEvasion
// while the game is being declared.
func (c *Combat) AddEvasion(fn func(tx *worldd.Tx, by, target worldd.Entity) (reason string)) {
	c.evasions = append(c.evasions, fn)
}

// Enlist makes a fighter of an entity that is not a player, with full health and mana. Calling it again heals the
// entity.
func (c *Combat) Enlist(tx *worldd.Tx, e worldd.Entity, team string, s Stats) {
	c.base.Set(tx, e, s)
	c.resetVitals(tx, e, team)
}

// join makes a fighter of a new character. A character that returns keeps its vitals and its speed, but not a
// cast or a fight.
func (c *Combat) join(tx *worldd.Tx) error {
	player := tx.Player()
	c.Casting.Remove(tx, player)
	c.fightEnds.Remove(tx, player)
	vitals, isFighter := c.Vitals.Get(tx, player)
	switch {
	case !isFighter:
		c.revive(tx, player)
	case vitals.Health > 0:
		c.updateSpeed(tx, player)
	}
	return nil
}

// resetVitals gives a fighter full health and mana.
func (c *Combat) resetVitals(tx *worldd.Tx, fighter worldd.Entity, team string) {
	s := c.stats(tx, fighter)
	c.Vitals.Set(tx, fighter, Vitals{Health: s.Health, MaxHealth: s.Health, Mana: s.Mana, MaxMana: s.Mana, Team: team})
}

func (c *Combat) revive(tx *worldd.Tx, player worldd.Entity) {
	c.resetVitals(tx, player, Players)
	c.resetSpeed(tx, player)
}

// resetSpeed gives a player the manifest's speed.
func (c *Combat) resetSpeed(tx *worldd.Tx, player worldd.Entity) {
	speed := c.settings.Get(tx).Speed
	tx.SetSpeed(player, metres(speed), 0)
	c.speed.Set(tx, player, speed)
}

// updateSpeed gives a player the manifest's speed, if that has changed since the player was last given it.
func (c *Combat) updateSpeed(tx *worldd.Tx, player worldd.Entity) {
	if speed, _ := c.speed.Get(tx, player); speed != c.settings.Get(tx).Speed {
		c.resetSpeed(tx, player)
	}
}

// stats returns a fighter's stats, including what its gear adds.
func (c *Combat) stats(tx *worldd.Tx, fighter worldd.Entity) Stats {
	s, enlisted := c.base.Get(tx, fighter)
	if !enlisted {
		s = c.settings.Get(tx).Stats
	}
	if c.gear != nil {
		s.Health = c.gear.Total(tx, fighter, "health", s.Health)
		s.Mana = c.gear.Total(tx, fighter, "mana", s.Mana)
		s.Power = c.gear.Total(tx, fighter, "power", s.Power)
		s.Armour = c.gear.Total(tx, fighter, "armour", s.Armour)
	}
	return Stats{Health: max(s.Health, 1), Mana: max(s.Mana, 0), Power: max(s.Power, 0), Armour: max(s.Armour, 0)}
}

// changeHealth heals a fighter, or damages it if amount is negative, and announces the hit. Damage interrupts a cast.
func (c *Combat) changeHealth(tx *worldd.Tx, by, target worldd.Entity, ability string, amount int64) {
	vitals, _ := c.Vitals.Get(tx, target)
	health := int32(min(max(int64(vitals.Health)+amount, 0), int64(vitals.MaxHealth)))
	hit := Hit{By: by, Target: target, Ability: ability, Change: health - vitals.Health, Fatal: health == 0}
	vitals.Health = health
	if amount < 0 {
		c.interrupt(tx, target, hit.Fatal)
		c.prolongFight(tx, by)
		c.prolongFight(tx, target)
	} else {
		c.shareFight(tx, by, target)
	}
	if hit.Fatal {
		vitals.Died = tx.Tick()
		c.fightEnds.Remove(tx, target)
		tx.SetSpeed(target, 0, 0)
		tx.Teleport(target, tx.Position(target)) // stops any motion that is under way
	}
	c.Vitals.Set(tx, target, vitals)

	c.Hit.Send(tx, worldd.ToRadius(target, hitRadius), hit)
	for _, fn := range c.onHit {
		fn(tx, hit)
	}
}

func (c *Combat) respawn(tx *worldd.Tx, none struct{}) (struct{}, error) {
	player := tx.Player()
	vitals, _ := c.Vitals.Get(tx, player)
	if vitals.Health > 0 {
		return none, worldd.Refuse("not_ready", "you are not dead")
	}
	if rises := vitals.Died + ticks(tx, c.settings.Get(tx).Respawn); tx.Tick() < rises {
		return none, worldd.Refuse("not_ready", "you can rise again in %d s", secondsUntil(tx, rises))
	}
	tx.ExitInstance(player)
	tx.Enter(player, tx.ZoneOf(player))
	c.revive(tx, player)
	return none, nil
}

// regenerate is the system that gives each living player some health and mana once a second. That is also when a change
// of gear alters the player's maximums, and a new manifest its speed.
func (c *Combat) regenerate(tx *worldd.Tx) error {
	ticksPerSecond := int64(time.Second / tx.TickLength())
	percent := int64(c.settings.Get(tx).RegenPercent)
	regain := func(current, maximum int32) int32 {
		gain := (int64(maximum)*percent + 99) / 100
		return int32(min(int64(current)+gain, int64(maximum)))
	}
	for player := range c.players.All(tx) {
		// The ids spread the players over the ticks of a second.
		if (int64(player)+tx.Tick())%ticksPerSecond != 0 {
			continue
		}
		vitals, _ := c.Vitals.Get(tx, player)
		if vitals.Health <= 0 {
			continue
		}
		stats := c.stats(tx, player)
		c.Vitals.Set(tx, player, Vitals{
			Health:    regain(vitals.Health, stats.Health),
			MaxHealth: stats.Health,
			Mana:      regain(vitals.Mana, stats.Mana),
			MaxMana:   stats.Mana,
			Team:      vitals.Team,
		})
		c.updateSpeed(tx, player)
	}
	return nil
}
