package api

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/worlddb/worldd/internal/commit/cluster"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// playGame exercises the routes and ops for entities and players, on a server of its own.
func playGame(t *testing.T, spec *spec) {
	type pet struct {
		Name string `json:"name"`
		Age  int8
		Fed  []int64
	}
	rules := sim.NewRules(nil)
	rules.AddType(sim.OfComponent, "collar", "nearby", reflect.TypeFor[uint8]())
	kind := rules.AddType(sim.OfComponent, "pet", "server", reflect.TypeFor[pet]())
	rules.AddCommand(
		&sim.Command{
			Name:   "adopt",
			Args:   reflect.TypeFor[pet](),
			Result: reflect.TypeFor[[]int64](),
			Bind: func(args string, result *any) (func(*sim.Invocation) error, error) {
				return func(tx *sim.Invocation) error {
					if args == "null" {
						return &world.Refusal{Code: "refused", GameCode: "nameless", Message: "bad \xff"}
					}
					id := tx.Attach(nil, tx.Entity(tx.Player(tx.Account())), space.Vec{Y: 5})
					typeID, data := tx.Encode(kind, unsafe.Pointer(&pet{"<\"\xff", -3, []int64{1 << 60}}))
					*result = []int64{id}
					return tx.Txn().SetComponent(id, "pet", typeID, data)
				}, nil
			},
		},
	)
	r := newRig(t, func(c *node.Config) {
		c.Players = cluster.PlayerAddress{UDP: ":7701", WebSocket: "ws://:7700/connect"}
		c.Game = rules
		c.Starter.Zones = []world.ZoneSpec{{Name: "town", Max: space.Metres(9, 0, 9), Spawn: space.Metres(1, 0, 2)}}
		c.Starter.Start = "town"
	})
	r.spec = spec
	enter := tx("enter",
		`{"op":"create_account","account":"a"},{"op":"join","account":"a","character":"Zoë","assets":1},`+
			`{"op":"call","command":"adopt","as":"a","args":{}}`)
	for range 2 {
		r.expect("POST /v1/tx", enter, 200, `{"entity":"1"},{"value":[2]}]`)
	}
	r.expect("POST /v1/tx", tx("no", `{"op":"call","command":"adopt","as":"a","args":null}`), 422,
		`"code":"refused","op":0,"game_code":"nameless","message":"bad ?"`)
	r.expect("POST /v1/tx", tx("bad", `{"op":"call","name":"adopt"}`), 400, `call has no field \"name\"`)
	r.expect("POST /v1/tx", tx("bad", `{"op":"freeze","as":"a"}`), 400, `freeze has no field \"as\"`)
	r.expect("POST /v1/commands/disable", `{"name":"adopt"}`, 200)
	r.expect("POST /v1/commands/disable", `{"name":"adapt"}`, 404, "it has adopt")
	r.expect("GET /v1/commands", "", 200, `"commands":[{"name":"adopt","enabled":false}]`)
	r.expect("POST /v1/tx", tx("off", `{"op":"call","command":"adopt","as":"a","args":{}}`), 422, "command_disabled")
	r.expect("POST /v1/commands/enable", `{"name":"adopt"}`, 200)
	r.expect("POST /v1/tx", tx("on", `{"op":"call","command":"adopt","as":"a"}`), 422, "nameless")
	r.expect("POST /v1/broadcast", `{"text":"Back in five"}`, 200)
	r.expect("POST /v1/broadcast", `{"text":" "}`, 400, "missing or empty")
	r.expect("GET /v1/tx/enter", "", 200, `"changes":[{"op":"create_account","account":"a"}]`)
	r.expect("GET /v1/entities/2", "", 200, `"zone":"town","position":{"x":1000,"y":5,"z":2000}`, `"parent":"1"`,
		`{"pet":{"name":"<\"�","Age":-3,"Fed":["1152921504606846976"]}}`)
	r.expect("GET /v1/entities?zone=town&limit=1", "", 200, `"account":"a","character":"Zoë"`, `"next":"1"`)
	r.expect("GET /v1/entities?after=2", "", 200, `"entities":[]}`)
	r.expect("GET /v1/entities?zone=moon", "", 404)
	r.expect("GET /v1/catalog", "", 200, `"start":"town"`)
	r.expect("GET /v1/status", "", 200, `"lifecycle":"running"`, `"entities":"2","players":"1"`)
	r.expect("POST /v1/hibernate", `{"accounts":["a"]}`, 200, "a is in the world")
	r.expect("GET /v1/schema", "", 200,
		`{"components":[{"name":"collar","version":1,"audience":"nearby","shape":{"kind":"uint","bits":8}}],`+
			`"notices":[{"name":"worldd.broadcast",`,
		`"name":"adopt","args":{"additionalProperties":false,"properties":{"Age":{"format":"int8","type":"integer"},`)
	r.expect("GET /v1/schema/services", "", 200, `"name":"adopt"`, `"services_only":false`, `"tables":[`)
	r.expect("POST /v1/tx", tx("sleeper", `{"op":"create_account","account":"Zoë"}`), 200)
	r.expect("POST /v1/hibernate", `{"accounts":["Zoë"]}`, 200, `"hibernated":true`)
	r.expect(
		"POST /v1/tickets",
		`{"account":"Zoe\u0308","character":"b","expires_in":"9","position":{"x":8999,"z":0}}`,
		200,
		`"ticket":"wd1.`,
		`"nodes":[{"udp":"127.0.0.1:7701","websocket":"ws://127.0.0.1:7700/connect"}]`,
	)
	r.expect("POST /v1/tickets", `{"account":"nobody"}`, 404, "account nobody")
	r.expect("POST /v1/tickets", `{"account":"a","position":{"x":9000,"z":0}}`, 422, "out_of_bounds")
	for body, cause := range map[string]string{
		``:                                  "account",
		`{"account":"a","character":"a/b"}`: "character",
		`{"account":"a","expires_in":3601}`: "expires_in: it is seconds",
		`{"account":"a","position":[1,2]}`:  "position: it is whole",
		`{"account":"a","position":{"x":0.5,"z":1}}`: "position",
		`{"acount":"a"}`: "acount",
	} {
		r.expect("POST /v1/tickets", body, 400, cause)
	}
	logInByProvider(t, r)
	must(t, r.node.Members.Retire(t.Context()))
	r.expect("GET /v1/status", "", 200, `"lifecycle":"draining"`)
	r.expect("POST /v1/tx", tx("leave", `{"op":"leave","account":"a"}`), 200)
	r.expect("POST /v1/tx", tx("late", `{"op":"join","account":"a"}`), 503, "shutting down")
	r.expect("GET /v1/entities/1", "", 404)
}
