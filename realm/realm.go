// Package realm is the stock game: the kit, the files in data, and a page to play it on. docs/realm.md describes it.
// It uses only the public API.
package realm

import (
	"embed"
	"io/fs"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/gear"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/mobs"
	"github.com/worlddb/worldd/kit/names"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/kit/portal"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/kit/trade"
)

var (
	//go:embed data
	data embed.FS
	// The page is built from page/src by make page, and is committed so that running needs no Node.
	//go:embed page/dist
	page embed.FS
)

func below(files embed.FS, dir string) fs.FS {
	sub, _ := fs.Sub(files, dir) // the path is valid
	return sub
}

// Files returns the game's world.toml, with all that it names.
func Files() fs.FS { return below(data, "data") }

// New returns the game. A studio can declare more on it.
func New() *worldd.Game { return declare(Files()) }

func declare(files fs.FS) *worldd.Game {
	g := worldd.NewGameFS(files)
	g.Optional()
	names.Add(g)
	post := mail.Add(g)
	auction.Add(g, post)
	gacha.Add(g, post)
	trade.Add(g)
	shop.Add(g)
	craft.Add(g)
	mobs.Add(g, combat.Add(g, gear.Add(g)))
	chat.Add(g, party.Add(g).Group)
	portal.Add(g)
	addWelcome(g)
	addLooks(g)
	g.Page(below(page, "page/dist"), guide)
	return g
}
