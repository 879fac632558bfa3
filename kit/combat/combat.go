// Package combat has health and mana, abilities, death and respawning.
package combat

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/space"
)

// Players is their team.
const Players = "players"

// Stats are a fighter's own. Gear adds those of the same names. Power adds to damage and to healing, and Armour takes from damage, down to 1.
type Stats struct {
	Health int32 `json:"health"`
	Mana   int32 `json:"mana"`
	Power  int32 `json:"power"`
	Armour int32 `json:"armour"`
}

// settings are those of players.
type settings struct {
	Stats
	Abilities      []string `json:"abilities"`
	Speed          float64  `json:"speed"`
	Respawn        float64  `json:"respawn"`
	GlobalCooldown float64  `json:"global_cooldown"`
	RegenPercent   uint8    `json:"regen_percent"`
}

func (s settings) Check() error {
	if s.Health < 1 || s.Speed <= 0 || s.Speed > 100 || min(s.Respawn, s.GlobalCooldown) < 0 || max(s.Respawn, s.GlobalCooldown) > 1e6 {
		return errors.New("health is 1 or more, speed over 0 and at most 100, and a time 0 to a million seconds")
	}
	return nil
}

// Vitals is the component of all that fight. With no Health it is dead, since the tick Died.
type Vitals struct {
	Health    int32  `json:"health"`
	MaxHealth int32  `json:"max_health"`
	Mana      int32  `json:"mana"`
	MaxMana   int32  `json:"max_mana"`
	Team      string `json:"team"`
	Died      int64  `json:"died"`
}

// Hit is a Change of health, which is negative for damage.
type Hit struct {
	By      worldd.Entity `json:"by"`
	Target  worldd.Entity `json:"target"`
	Ability string        `json:"ability"`
	Change  int32         `json:"change"`
	Fatal   bool          `json:"fatal"`
}

// Combat is the module.
type Combat struct {
	Use       worldd.Command[Order, struct{}]
	Drink     worldd.Command[Dose, struct{}]
	Respawn   worldd.Command[struct{}, struct{}]
	Vitals    worldd.Component[Vitals]
	Casting   worldd.Component[Cast]
	Cooldowns worldd.Component[[]Cooldown]
	Hit       worldd.Notice[Hit]

	gear *gear.Gear
	base worldd.Component[Stats]
	// speed is the manifest's, as it was last given to a player. Only a change of that replaces one that the game has set.
	speed     worldd.Component[float64]
	settings  worldd.Settings[settings]
	abilities worldd.Settings[abilities]
	potions   worldd.Settings[map[string]potion]
	onHit     []func(*worldd.Tx, Hit)
	players   worldd.Query
}

// Add declares the module, with the settings [game.combat], [game.abilities.NAME] and [game.potions.KIND]. worn may be nil.
func Add(g *worldd.Game, worn *gear.Gear) *Combat {
	c := &Combat{gear: worn, abilities: worldd.NewSettings(g, "abilities", abilities{}), Hit: worldd.NewCosmetic[Hit](g, "combat.hit")}
	c.settings = worldd.NewSettings(g, "combat", settings{Stats: Stats{Health: 100, Mana: 100}, Speed: 6, Respawn: 5, GlobalCooldown: 0.5, RegenPercent: 2})
	c.Vitals = worldd.NewComponent[Vitals](g, "vitals", worldd.Nearby)
	c.Casting = worldd.NewComponent[Cast](g, "cast", worldd.Nearby)
	c.Cooldowns = worldd.NewComponent[[]Cooldown](g, "cooldowns", worldd.OwnerOnly)
	c.base = worldd.NewComponent[Stats](g, "stats", worldd.ServerOnly)
	c.Use, c.Respawn = worldd.NewCommand(g, "combat.use", c.use), worldd.NewCommand(g, "combat.respawn", c.respawn)
	c.potions, c.Drink = worldd.NewSettings(g, "potions", map[string]potion{}), worldd.NewCommand(g, "combat.drink", c.drink)
	c.speed = worldd.NewComponent[float64](g, "combat.speed", worldd.ServerOnly)
	g.Check(c.checkPotions)
	g.Check(func(m worldd.Manifest) error {
		for _, name := range c.settings.In(m).Abilities {
			if err := c.CheckAbility(m, name); err != nil {
				return fmt.Errorf("[game.combat]: %w", err)
			}
		}
		return nil
	})
	c.players = worldd.NewQuery(g, worldd.IsPlayer)
	g.System(worldd.Act, "combat.casts", c.runCasts)
	g.System(worldd.Settle, "combat.regen", c.regenerate)
	g.OnJoin(func(tx *worldd.Tx) error {
		c.Casting.Remove(tx, tx.Player())
		if !c.Vitals.Has(tx, tx.Player()) {
			c.revive(tx)
		} else if v, _ := c.Vitals.Get(tx, tx.Player()); v.Health > 0 {
			c.setSpeed(tx, tx.Player())
		}
		return nil
	})
	return c
}

// OnHit has fn called after each, in its transaction. Call it as the game is declared.
func (c *Combat) OnHit(fn func(*worldd.Tx, Hit)) { c.onHit = append(c.onHit, fn) }

// Ability returns one of the manifest's, and whether there is such.
func (c *Combat) Ability(tx *worldd.Tx, name string) (Ability, bool) {
	a, exists := c.abilities.Get(tx)[name]
	return a, exists
}

// CheckAbility returns an error if a manifest has none of that name.
func (c *Combat) CheckAbility(m worldd.Manifest, name string) error {
	if _, exists := c.abilities.In(m)[name]; !exists {
		return fmt.Errorf("[game.abilities] has no %q", name)
	}
	return nil
}

// CheckAttack returns an error unless a manifest has an ability of that name with which a fighter of those stats can harm another.
func (c *Combat) CheckAttack(m worldd.Manifest, name string, s Stats) error {
	switch a, exists := c.abilities.In(m)[name]; {
	case !exists:
		return c.CheckAbility(m, name)
	case a.Damage == 0 || a.Reach() == 0:
		return fmt.Errorf("its ability %s needs damage, and a range or a radius", name)
	case a.Mana > s.Mana:
		return fmt.Errorf("its ability %s takes %d mana, and it has %d", name, a.Mana, s.Mana)
	}
	return nil
}

// Enlist makes an entity that is no player a fighter, at full health.
func (c *Combat) Enlist(tx *worldd.Tx, e worldd.Entity, team string, s Stats) {
	c.base.Set(tx, e, s)
	c.fill(tx, e, team)
}

func (c *Combat) fill(tx *worldd.Tx, e worldd.Entity, team string) {
	s := c.stats(tx, e)
	c.Vitals.Set(tx, e, Vitals{s.Health, s.Health, s.Mana, s.Mana, team, 0})
}

func (c *Combat) revive(tx *worldd.Tx) {
	c.fill(tx, tx.Player(), Players)
	c.setSpeed(tx, tx.Player())
}

func (c *Combat) setSpeed(tx *worldd.Tx, player worldd.Entity) {
	speed := c.settings.Get(tx).Speed
	tx.SetSpeed(player, metres(speed), 0)
	c.speed.Set(tx, player, speed)
}

func (c *Combat) stats(tx *worldd.Tx, e worldd.Entity) Stats {
	s, has := c.base.Get(tx, e)
	if !has {
		s = c.settings.Get(tx).Stats
	}
	if g := c.gear; g != nil {
		s = Stats{g.Total(tx, e, "health", s.Health), g.Total(tx, e, "mana", s.Mana), g.Total(tx, e, "power", s.Power), g.Total(tx, e, "armour", s.Armour)}
	}
	return Stats{max(s.Health, 1), max(s.Mana, 0), max(s.Power, 0), max(s.Armour, 0)}
}

func (c *Combat) use(tx *worldd.Tx, o Order) (none struct{}, _ error) {
	if !slices.Contains(c.settings.Get(tx).Abilities, o.Ability) {
		return none, worldd.Refuse("no_ability", "players have no ability %.128q", o.Ability)
	}
	return none, c.Begin(tx, tx.Player(), o)
}

func (c *Combat) change(tx *worldd.Tx, by, target worldd.Entity, ability string, amount int64) {
	v, _ := c.Vitals.Get(tx, target)
	health := int32(min(max(int64(v.Health)+amount, 0), int64(v.MaxHealth)))
	hit := Hit{by, target, ability, health - v.Health, health == 0}
	v.Health = health
	if amount < 0 {
		c.Casting.Remove(tx, target)
	}
	if hit.Fatal {
		v.Died = tx.Tick()
		tx.SetSpeed(target, 0, 0)
		tx.Teleport(target, tx.Position(target))
	}
	c.Vitals.Set(tx, target, v)
	c.Hit.Send(tx, worldd.ToRadius(target, 50*space.Metre), hit)
	for _, fn := range c.onHit {
		fn(tx, hit)
	}
}

func (c *Combat) respawn(tx *worldd.Tx, none struct{}) (struct{}, error) {
	own := tx.Player()
	if v, _ := c.Vitals.Get(tx, own); v.Health > 0 || after(tx, c.settings.Get(tx).Respawn)-tx.Tick() > tx.Tick()-v.Died {
		return none, worldd.Refuse("not_ready", "only the dead respawn, and after a while")
	}
	tx.ExitInstance(own)
	tx.Enter(own, tx.ZoneOf(own))
	c.revive(tx)
	return none, nil
}

// regenerate sees to each living player once a second, and not to all in one tick. That is also when gear changes its most, and a new manifest its speed.
func (c *Combat) regenerate(tx *worldd.Tx) error {
	rate := int64(time.Second / tx.TickLength())
	percent := int64(c.settings.Get(tx).RegenPercent)
	gain := func(now, most int32) int32 { return int32(min(int64(now)+(int64(most)*percent+99)/100, int64(most))) }
	for e := range c.players.All(tx) {
		if (int64(e)+tx.Tick())%rate != 0 {
			continue
		}
		if v, _ := c.Vitals.Get(tx, e); v.Health > 0 {
			s := c.stats(tx, e)
			c.Vitals.Set(tx, e, Vitals{gain(v.Health, s.Health), s.Health, gain(v.Mana, s.Mana), s.Mana, v.Team, 0})
			if speed, _ := c.speed.Get(tx, e); speed != c.settings.Get(tx).Speed {
				c.setSpeed(tx, e)
			}
		}
	}
	return nil
}
