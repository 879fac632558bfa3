package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/space"
)

const (
	itemsEach     = 10
	largeEntities = 10_000
	// largeWorldEvents is the number of events that creating the large world's accounts takes.
	largeWorldEvents = accounts * (2 + itemsEach)
)

// largeFlags writes a copy of the stock game whose spawn points have largeEntities mobs in all, and returns the flags
// that serve it.
func (b *bench) largeFlags() ([]string, error) {
	dir := b.newDir()
	if _, err := b.binaries.Ctl("init", dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "maps", "world.tmj")
	count := regexp.MustCompile(`("name": "count", "type": "int", "value": )\d+`)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	each := largeEntities / len(count.FindAll(text, -1))
	text = count.ReplaceAll(text, fmt.Append(nil, "${1}", each))
	return []string{"--world", filepath.Join(dir, "world.toml")}, os.WriteFile(path, text, 0o600)
}

// makeLarge fills a world that was started with largeFlags. A player visits each zone so that its mobs spawn, and
// then leaves so that the zone sleeps.
func (b *bench) makeLarge(c *client.Client, s *harness.Server) error {
	if err := populate(b.ctx, c, itemsEach); err != nil {
		return err
	}
	var visitors []*player.Player
	for i, at := range []space.Vec{space.Metres(89, 0, 151), space.Metres(233, 0, 153)} {
		account := accountIDs[len(accountIDs)-1-i]
		ticket, err := c.Ticket(b.ctx, client.TicketRequest{Account: account, Position: &at})
		if err != nil {
			return err
		}
		p, err := player.Connect(b.ctx, player.Config{Ticket: ticket})
		if err != nil {
			return err
		}
		defer p.Abandon()
		visitors = append(visitors, p)
	}

	err := harness.Await("the mobs", func() bool {
		metrics, _ := takeScrape(s)
		return metrics["worldd_entities"]-metrics["worldd_players"] >= largeEntities
	})
	return cmp.Or(err, visitors[0].Close(), visitors[1].Close())
}
