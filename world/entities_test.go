package world_test

import (
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/space"
	. "github.com/worlddb/worldd/world"
)

func (r *rig) run(steps func(*Txn) []error) {
	r.t.Helper()
	batch, err := r.working.Run("test", "worldd", r, nil, func(t *Txn) error {
		for _, err := range steps(t) {
			must(r.t, err)
		}
		return nil
	})
	must(r.t, err)
	r.commit(batch)
}

// everyPlay adds every event of entities, zones and players to a rig from everyOp.
// It leaves alice with a character, and not in the world.
func everyPlay(r *rig) {
	catalog := testCatalog
	catalog.Zones = []ZoneSpec{
		{Name: "town", Max: space.Metres(9, 0, 9)},
		{Name: "crypt", Max: space.Metres(9, 0, 9), Instance: true},
	}
	grass := make([]ground.Cell, ground.Side*ground.Side)
	grass[17] = ground.Cell{Kind: "grass", Height: -3, Tiles: []ground.Tile{{Layer: 1, ID: 1<<31 | 2}}}
	catalog.Maps = []MapSpec{{CellSize: 500, Digest: "d1", Chunks: map[ground.Point][]byte{{X: -1}: ground.Encode(grass)}}}
	for store := range r.working.NewChunks(catalog) {
		r.run(func(t *Txn) []error { return []error{store(t)} })
	}
	r.setCatalog(catalog)
	hut := &Structure{Account: "alice", Plot: Plot{ground.Point{X: -1, Z: 15}, 2, 2, ground.Cell{Kind: "hut", Wall: true}}}
	running := &Body{
		Motion: space.Motion{
			Position:     space.Metres(1, 2, 3),
			Velocity:     space.Vec{X: -4},
			Acceleration: space.Vec{Y: -5},
			RampMillis:   6,
			ForMillis:    7,
			StartMillis:  50,
		},
		Gait:         Flying,
		Paused:       true,
		Facing:       space.Vec{Z: 8},
		Steer:        space.Vec{X: 9},
		Speed:        10,
		Acceleration: 11,
	}
	r.run(func(t *Txn) []error {
		_, err := t.Declare(`{"name":"health","of":"component","version":1,"shape":{"kind":"uint","bits":8}}`)
		timer := Timer{TimerID{"alice", "pay", "key"}, 99, 1, 1, "\x07"}
		token := func(name string) error {
			_, err := t.IssueToken(Token{Name: name, Role: "service", Sum: [32]byte{7}})
			return err
		}
		return []error{
			err,
			t.Tick(50),
			t.SetZoneFlag("town", ZoneAwake, true),
			t.Spawn(1, "town", &Body{}),
			t.Spawn(2, "", &Body{Parent: 1}),
			t.Move(1, running),
			t.Enter(
				"alice",
				"main",
				3,
				2,
				"town",
				&Body{},
			),
			t.SetComponent(3, "health", 1, []byte{9}),
			t.SetComponent(1, "health", 1, []byte{8}),
			t.SetComponent(
				2,
				"health",
				1,
				nil,
			),
			t.RemoveComponent(2, "health"),
			t.SetMember(1, "pack", true),
			t.SetMember(3, "pack", true),
			t.SetMember(3, "pack", false),
			t.OpenInstance(
				"crypt/4",
				4,
				77,
			),
			t.Handoff(3, "crypt/4", &Body{}),
			t.Spawn(5, "crypt/4", &Body{}),
			t.Despawn(5),
			t.Exit("alice", "town", running),
			t.CloseInstance("crypt/4"),
			t.SetTimer(timer),
			t.EndTimer(timer.TimerID),
			t.SetTimer(timer),
			t.UseOnce("deed"),
			token(
				"old",
			),
			token("billing"),
			t.RevokeToken("old"),
			t.SwitchCommand("a", false),
			t.SwitchCommand("b", false),
			t.SwitchCommand("a", true),
			t.Revert("[3,4]", 0),
			t.Enter(
				"shop",
				"keeper",
				6,
				0,
				"town",
				&Body{},
			),
			t.Notify(Notice{Scope{ToRadius, "town", space.Sphere{Radius: 5}}, 1, []byte{1}}),
			t.Login(
				"shop",
				"keeper",
				Ticket{[16]byte{1}, 99},
				[16]byte{2},
			),
			t.RecordCommand("shop", 1, 0, `{"value":1}`),
			t.RecordCommand("shop", 2, 1, `{"value":2}`),
			t.EditCell(
				"",
				ground.Point{X: -15, Z: 1},
				"alice",
				ground.Cell{Kind: "pit", Height: -900},
			),
			t.EditCell("", ground.Point{}, "", ground.Cell{}),
			t.RestoreCell("", ground.Point{}),
			t.Spawn(7, "town", &Body{}),
			t.Build(7, hut),
			t.Despawn(7),
			t.Build(1, hut),
		}
	})
	r.audit()
}

func TestUsedTicketsAreKeptJustUntilLongExpired(t *testing.T) {
	r, _ := everyOp(t)
	ticket := func(minute int64) Ticket { return Ticket{[16]byte{9}, 60 * minute} }
	for minute := range int64(500) {
		r.run(func(t *Txn) []error { return []error{t.Login("shop", "keeper", ticket(minute), [16]byte{})} })
	}
	r.audit()
	if !r.committed.TicketUsed(ticket(499-120)) || r.committed.TicketCount() != 121 {
		t.Errorf("%d are kept", r.committed.TicketCount())
	}
}

func TestNoEventBreaksTheEntities(t *testing.T) {
	for want, step := range map[string]func(*Txn) error{
		"does not follow":     func(t *Txn) error { return t.Tick(50) },
		"is taken":            func(t *Txn) error { return t.Spawn(5, "town", &Body{}) },
		"no such zone":        func(t *Txn) error { return t.Spawn(9, "crypt/4", &Body{}) },
		"body is impossible":  func(t *Txn) error { return t.Spawn(9, "town", &Body{Parent: 1}) },
		"or its descendant":   func(t *Txn) error { return t.Handoff(1, "", &Body{Parent: 2}) },
		"can only leave":      func(t *Txn) error { return t.Despawn(6) },
		"in the world alread": func(t *Txn) error { return t.Enter("shop", "another", 9, 0, "town", &Body{}) },
		"no such type":        func(t *Txn) error { return t.SetComponent(1, "mana", 2, nil) },
		"has been used":       func(t *Txn) error { return t.Login("shop", "keeper", Ticket{[16]byte{1}, 99}, [16]byte{3}) },
		"out of turn":         func(t *Txn) error { return t.RecordCommand("shop", 2, 1, "{}") },
		"structure already": func(t *Txn) error {
			return t.Build(2, &Structure{Plot: Plot{First: ground.Point{Z: 16}, Width: 1, Depth: 1}})
		},
		"no such place": func(t *Txn) error { return t.EditCell("crypt/4", ground.Point{}, "", ground.Cell{}) },
		"no such timer": func(t *Txn) error { return t.EndTimer(TimerID{Name: "pay"}) },
	} {
		r, _ := everyOp(t)
		if _, err := r.working.Run("", "", r, nil, step); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		r.audit()
	}
}
