package party

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/space"
)

// reach is how near a player must be to a dungeon's entrance.
const reach = 10 * space.Metre

// The rate limit: a character can open a dungeon every ten seconds, or three at once.
const (
	openBurst = 30 * time.Second
	openCost  = 10 * time.Second
)

// The rate limit of entering any dungeon. Each entry and each exit sends the player, and those around it, a new scene.
const (
	enterInterval = time.Second
	enterBurst    = 30
)

// templateOf returns the name of the zone that an entrance leads to.
func templateOf(entrance worldd.MapObject) string {
	var properties struct{ Zone string }
	_ = json.Unmarshal(entrance.Properties, &properties) // a property of another type names no template
	return properties.Zone
}

// checkEntrances checks that every entrance on the maps leads to a template.
func checkEntrances(m worldd.Manifest) error {
	return goods.CheckObjects(m, "dungeon", func(_ string, entrance worldd.MapObject) error {
		if !m.HasTemplate(templateOf(entrance)) {
			return fmt.Errorf("its string property zone must name one that has instance = true: it has %s",
				entrance.Properties)
		}
		return nil
	})
}

// Keeper is a module that opens instances of its own, and decides who is in them, as kit/match does.
type Keeper interface {
	// Keeps reports whether an instance is the keeper's. No party follows a member into such an instance, and nobody
	// is put out of it for leaving a party.
	Keeps(tx *worldd.Tx, instance worldd.Zone) bool
	// InstanceOf returns the open instance in which an account has a place, or "". An entrance to that instance's
	// template takes the account's player there.
	InstanceOf(tx *worldd.Tx, account string) worldd.Zone
}

// AddKeeper makes the dungeons' entrances respect a keeper's instances. Call it while declaring.
func (p *Party) AddKeeper(k Keeper) { p.keepers = append(p.keepers, k) }

func (p *Party) isKept(tx *worldd.Tx, zone worldd.Zone) bool {
	return slices.ContainsFunc(p.keepers, func(k Keeper) bool { return k.Keeps(tx, zone) })
}

func (p *Party) enter(tx *worldd.Tx, _ struct{}) error {
	player := tx.Player()
	if err := p.rules.CheckCanTravel(tx, player); err != nil {
		return err
	}
	for entrance := range goods.ObjectsNear(tx, "dungeon", reach) {
		template := templateOf(entrance)
		instance := p.findInstance(tx, template)
		if instance == "" {
			if err := p.credit.Spend(tx, openCost); err != nil {
				return err
			}
			instance = tx.OpenInstance(template)
		}
		tx.Enter(player, instance)

		// Going in and out of one instance costs nothing, so it counts once.
		if last, _ := p.lastDungeon.Get(tx, player); last != instance && !p.isKept(tx, instance) {
			p.lastDungeon.Set(tx, player, instance)
			p.rules.Did(tx, tx.Account(), rules.Deed{Verb: "enter", What: template, Count: 1})
		}
		return p.entering.Spend(tx)
	}
	return worldd.Refuse("too_far", "no dungeon's entrance is within reach")
}

// findInstance returns the open instance of a template that the caller belongs in, or "". If the members of its party
// are in several, it prefers the one that the caller was last in.
func (p *Party) findInstance(tx *worldd.Tx, template string) (found worldd.Zone) {
	for _, keeper := range p.keepers {
		if zone := keeper.InstanceOf(tx, tx.Account()); zone.Template() == template {
			return zone
		}
	}
	last, _ := p.lastDungeon.Get(tx, tx.Player())
	for _, member := range p.Members(tx, tx.Player()) {
		zone := tx.ZoneOf(member)
		if zone.Template() == template && !p.isKept(tx, zone) && (found == "" || zone == last) {
			found = zone
		}
	}
	return found
}

func (p *Party) exit(tx *worldd.Tx, _ struct{}) error {
	if !isDungeon(tx, tx.Zone()) {
		return nil
	}
	if err := p.rules.CheckCanTravel(tx, tx.Player()); err != nil {
		return err
	}
	tx.ExitInstance(tx.Player())
	return nil
}

// isDungeon reports whether a zone is an instance that an entrance leads to, unlike a game's own arena or jail.
func isDungeon(tx *worldd.Tx, zone worldd.Zone) bool {
	for _, entrance := range tx.Manifest().Objects("dungeon") {
		if templateOf(entrance) == zone.Template() {
			return true
		}
	}
	return false
}

// sharesDungeon reports whether a player is in one of its party's dungeons with another member.
func (p *Party) sharesDungeon(tx *worldd.Tx, player worldd.Entity) bool {
	zone := tx.ZoneOf(player)
	hasCompany := slices.ContainsFunc(p.Members(tx, player), func(other worldd.Entity) bool {
		return other != player && tx.ZoneOf(other) == zone
	})
	return hasCompany && isDungeon(tx, zone) && !p.isKept(tx, zone)
}

// checkNoEscape returns a refusal if losing its party would take a player out of a fight. The dead have nothing to
// escape from.
func (p *Party) checkNoEscape(tx *worldd.Tx, player worldd.Entity) error {
	isAlive := player != 0 && p.rules.CheckEntityCanAct(tx, player) == nil
	if isAlive && p.sharesDungeon(tx, player) {
		return p.rules.CheckCanTravel(tx, player)
	}
	return nil
}
