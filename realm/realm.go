// Package realm is the stock game. It consists of every module of the kit, the manifest and maps in the folder data,
// and a web page to play on. It uses only the public API. docs/realm.md describes it.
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
	"github.com/worlddb/worldd/kit/scripting"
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

func subdir(files embed.FS, dir string) fs.FS {
	sub, _ := fs.Sub(files, dir) // fails only for an invalid path
	return sub
}

// Files returns the game's world.toml, with every file and map that it names.
func Files() fs.FS { return subdir(data, "data") }

// New returns the stock game. A studio can declare more rules on it before it calls [worldd.Main].
func New() *worldd.Game { return declare(Files()) }

// declare returns the stock game's rules, with the manifest in files.
func declare(files fs.FS) *worldd.Game {
	g := worldd.NewGameFS(files)
	g.Optional()
	k := &modules{game: g}
	names.Add(g)
	k.mail = mail.Add(g)
	auction.Add(g, k.mail)
	gacha.Add(g, k.mail)
	trade.Add(g)
	shop.Add(g)
	craft.Add(g)
	equipment := gear.Add(g)
	k.combat = combat.Add(g, equipment)
	mobs.Add(g, k.combat)
	k.party = party.Add(g)
	k.chat = chat.Add(g, k.party.Group)
	portal.Add(g)
	addFriends(k)
	addGuilds(k)
	addBoards(k)
	addQuests(k)
	addMarket(k)
	addMatch(k)
	scripting.Add(g, k.mail, k.combat)
	addWelcome(g)
	addLooks(g)
	g.Page(subdir(page, "page/dist"), guide)
	return g
}

// modules are those that others are built on.
type modules struct {
	game   *worldd.Game
	mail   *mail.Mail
	combat *combat.Combat
	party  *party.Party
	chat   *chat.Chat
}
