package party

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

// reach is how near a player must be to a dungeon's entrance.
const reach = 10 * space.Metre

// The rate limit: a character can open a dungeon every ten seconds, or three at once.
const (
	openBurst = 30 * time.Second
	openCost  = 10 * time.Second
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

// enter takes the caller to a member of its party who is already in the nearby dungeon, or else opens a new instance.
func (p *Party) enter(tx *worldd.Tx, _ struct{}) error {
	player := tx.Player()
	for entrance := range goods.ObjectsNear(tx, "dungeon", reach) {
		template := templateOf(entrance)
		for _, member := range p.Members(tx, player) {
			if zone := tx.ZoneOf(member); zone.Template() == template {
				tx.Enter(player, zone)
				return nil
			}
		}
		if err := p.credit.Spend(tx, openCost); err != nil {
			return err
		}
		tx.Enter(player, tx.OpenInstance(template))
		return nil
	}
	return worldd.Refuse("too_far", "no dungeon is near")
}

func exit(tx *worldd.Tx, _ struct{}) error {
	exitDungeon(tx, tx.Player())
	return nil
}

// exitDungeon returns a player from a dungeon to the open world. It does nothing in an instance that no entrance leads
// to, such as a game's own arena or jail.
func exitDungeon(tx *worldd.Tx, player worldd.Entity) {
	for _, entrance := range tx.Manifest().Objects("dungeon") {
		if templateOf(entrance) == tx.ZoneOf(player).Template() {
			tx.ExitInstance(player)
			return
		}
	}
}
