package world

import (
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world/field"
)

// Character is a player's entity while the player is offline. It is a row of its account, and hibernates
// with the account:
//
//	entity id | zone | body | (component's name | type | data)...
type Character struct {
	Entity int64
	Zone   string
	Body   Body

	components []byte
}

func decodeCharacter(row []byte) Character {
	r := codec.NewReader(row)
	c := Character{Entity: r.Int(), Zone: string(r.Bytes())}
	c.Body, _ = DecodeBody(r.Text())
	c.components = r.Rest()
	return c
}

// Character returns a stored character of an awake account. A character that is in the world is not found.
func (w *World) Character(account, name string) (Character, bool) {
	h, _ := w.holder(account)
	row, found := w.tables[characterTable].Get(docKey(nil, h.number, name))
	return decodeCharacter(row), found
}

// CharacterCount returns how many characters of an awake account are not in the world.
func (w *World) CharacterCount(account string) int64 {
	h, _ := w.holder(account)
	return w.countRows(characterTable, numberKey(nil, h.number))
}

// applyJoin puts a character into the world, with the id and the components that it left with.
func (w *World) applyJoin(e *Event) error {
	id := e.Int[field.Entity]
	name := e.Text[field.Name]
	account, found := w.holder(e.Text[field.Account])
	if _, online := w.Player(account.name); !found || online || isContainer(account.name) {
		return errors.New("the account does not exist, or is in the world already")
	}
	c, known := w.Character(account.name, name)
	if _, taken := w.Entity(id); taken || known && c.Entity != id {
		return errTaken
	}
	if !known {
		if err := w.issueEntity(id); err != nil {
			return err
		}
	}
	w.putPlayer(account.name, Player{Entity: id, Assets: e.Int[field.Assets], Character: name})
	if err := w.addEntity(Entity{ID: id, Account: account.name, Zone: e.Text[field.Zone]}, e); err != nil {
		return err
	}
	for r := codec.NewReader(c.components); len(r.Rest()) > 0; {
		w.putComponent(id, r.Text(), r.Int(), r.Text())
	}
	w.remove(characterTable, docKey(nil, account.number, name))
	return nil
}

// applyLeave takes a player out of the world, and stores it as a character with the event's zone and body.
func (w *World) applyLeave(e *Event) error {
	p, online := w.Player(e.Text[field.Account])
	if !online || p.Entity != e.Int[field.Entity] {
		return errNoEntity
	}
	account, _ := w.holder(e.Text[field.Account])

	row := appendNumbers(nil, p.Entity)
	row = codec.AppendString(row, e.Text[field.Zone])
	row = codec.AppendString(row, e.Text[field.Body])
	w.EachComponent(p.Entity, func(name string, c Component) {
		row = codec.AppendString(row, name)
		row = appendNumbers(row, c.Type)
		row = codec.AppendString(row, codec.View(c.Data))
	})
	w.put(characterTable, docKey(nil, account.number, p.Character), row)

	w.remove(playerTable, []byte(account.name))
	w.dropSession(account.name)
	w.markActive(account.name)
	entity, _ := w.Entity(p.Entity)
	entity.Zone = strings.Clone(entity.Zone)
	return w.dropEntity(entity)
}

// markActive restarts an account's idle time, and leaves its revision alone.
func (w *World) markActive(account string) {
	w.put(directoryTable, []byte(account), appendNumbers(nil, w.seq))
}

// dropCharactersAndTimers removes the characters and timers of an account that is being deleted.
func (w *World) dropCharactersAndTimers(account *holderRow) error {
	if _, online := w.Player(account.name); online {
		return errors.New("it is in the world")
	}
	for _, key := range w.keysWithPrefix(characterTable, numberKey(nil, account.number)) {
		w.remove(characterTable, key)
	}
	w.dropTimersOf(account.name)
	return nil
}

// Player is the row of an account that is in the world. Its strings are stale after the next write.
type Player struct {
	Entity    int64
	Assets    int64
	Character string
	// HomeZone and Home are the place in the open world from which the player last entered an instance.
	HomeZone string
	Home     space.Vec
}

// Player returns an account's player, if it is in the world.
func (w *World) Player(account string) (Player, bool) {
	w.dependOn(playerTable, codec.Unview(account))
	row, found := w.tables[playerTable].Get(codec.Unview(account))
	r := codec.NewReader(row)
	return Player{Entity: r.Int(), Assets: r.Int(), Character: r.Text(), HomeZone: r.Text(), Home: readVec(&r)}, found
}

func (w *World) putPlayer(account string, p Player) {
	row := appendNumbers(nil, p.Entity, p.Assets)
	row = codec.AppendString(row, p.Character)
	row = codec.AppendString(row, p.HomeZone)
	row = appendVec(row, p.Home)
	w.put(playerTable, []byte(account), row)
}
