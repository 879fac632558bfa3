package api

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/server/metrics"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

func TestTheConsoleNeedsNoTokenAndRunsOnlyItsOwnScript(t *testing.T) {
	r := newRig(t, nil)
	for path, kind := range map[string]string{
		"/console":             "text/html",
		"/console/console.js":  "text/javascript",
		"/console/console.css": "text/css",
	} {
		status, header, _ := r.browse("GET "+path, "")
		if status != 200 || !strings.HasPrefix(header.Get("Content-Type"), kind) ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';") {
			t.Errorf("%s gave %d %v", path, status, header)
		}
		if status, _, _ := r.browse("GET "+path, "", "If-None-Match: "+header.Get("ETag")); status != 304 {
			t.Errorf("%s again gave %d", path, status)
		}
	}
	for _, path := range []string{"/console/nothing", "/console/%2e%2e/package.json"} {
		if status, _, body := r.browse("GET "+path, ""); status != 404 {
			t.Errorf("%s gave %d %s", path, status, body)
		}
	}
}

// watchWorld exercises the routes that the console draws from, on a server of its own.
func watchWorld(t *testing.T, spec *spec) {
	rules := sim.NewRules(nil)
	command := func(name string, run func(*sim.Invocation)) {
		rules.AddCommand(
			&sim.Command{
				Name:   name,
				Args:   reflect.TypeFor[struct{}](),
				Result: reflect.TypeFor[struct{}](),
				Bind: func(string, *any) (func(*sim.Invocation) error, error) {
					return func(tx *sim.Invocation) error {
						run(tx)
						return nil
					}, nil
				},
			},
		)
	}
	command("open", func(tx *sim.Invocation) { tx.OpenInstance("cave") })
	command(
		"dig",
		func(tx *sim.Invocation) { tx.SetCell(space.Metres(-2, 0, 1), &ground.Cell{Kind: "pit", Height: -500}) },
	)
	command("crowd", func(tx *sim.Invocation) {
		for range maxPositionsScan / 4 {
			tx.Spawn(space.Metres(-3, 0, 4))
		}
	})
	r := newRig(t, func(c *node.Config) {
		c.Game = rules
		c.Starter.Start = "town"
		c.Starter.Zones = []world.ZoneSpec{
			{Name: "cave", Max: space.Metres(9, 0, 9), Instance: true},
			{Name: "town", Min: space.Metres(-9, 0, 0), Max: space.Metres(9, 0, 9), Spawn: space.Metres(1, 0, 2)},
		}
	})
	r.spec = spec
	call := func(name string) string { return fmt.Sprintf(`{"op":"call","command":%q,"as":"a"}`, name) }
	r.expect("POST /v1/tx",
		tx("enter", `{"op":"create_account","account":"a"},{"op":"join","account":"a"},`+call("open")+","+call("dig")), 200)
	for i := range 4 {
		r.expect("POST /v1/tx", tx(fmt.Sprint(i), call("crowd")), 200)
	}

	r.expect("GET /v1/positions", "", 200,
		`"instances":[{"name":"cave/2","players":"0"}],"entities":[{"id":"1","x":1000,"z":2000,"set":0,"account":"a"},`,
		`"next":"2049"`)
	r.expect("GET /v1/positions?after=2049", "", 200, `"entities":[{"id":"2050","x":-3000,"z":4000,"set":0}],"sets":[[]]}`)
	r.expect("GET /v1/positions?instance=cave/2", "", 200, `"entities":[],"sets":[],"next"`)
	r.expect("GET /v1/positions?instance=cave/3", "", 404)
	r.expect("GET /v1/positions?instance=town", "", 404)

	r.expect("GET /v1/ground?x=-1", "", 200, `"cell_size":1000,"side":128`,
		`{"kind":"pit","height":-500,"tile":0,"wall":false,"edited":true,"built":false}]`, `"runs":[254,0,1,1,16129,0]`)
	r.expect("GET /v1/ground?x=-1&instance=cave/2", "", 200, `"runs":[16384,0]`)
	r.expect("GET /v1/ground?x=1048576&z=-1048576", "", 200, `"runs":[16384,0]`)
	r.expect("GET /v1/ground?z=1048577", "", 400, "z counts squares")

	r.expect("GET /v1/stats?leader=true", "", 200, `"node":"`)
	r.expect("GET /v1/stats?after=soon", "", 400, "after must be")
}

func TestStatsComeInPagesThatMissNothing(t *testing.T) {
	r := newRig(t, nil)
	must(t, r.node.Close()) // so that it adds none of its own
	const first, count = 1 << 50, 1500
	busy := metrics.Timing{Count: 4, TotalSeconds: 1, MaxSeconds: 0.5}
	for i := range int64(count) {
		r.node.Samples.Add(
			metrics.Sample{Millis: first + i, Ticks: busy, Commits: busy, SinkKnown: true, Supply: map[string]int64{"gold": i}},
		)
	}
	seen := int64(0)
	pages := 0
	for after := fmt.Sprint(first - 1); after != ""; pages++ {
		var page struct {
			Samples []struct{ Supply map[string]string }
			Next    string
		}
		must(
			t,
			json.Unmarshal(
				[]byte(
					r.expect(
						"GET /v1/stats?after="+after,
						"",
						200,
						`"ticks":{"count":"4","mean_seconds":0.250000,"max_seconds":0.500000}`,
					),
				),
				&page,
			),
		)
		for _, sample := range page.Samples {
			if sample.Supply["gold"] != fmt.Sprint(seen) {
				t.Fatalf("sample %d has %v", seen, sample.Supply)
			}
			seen++
		}
		after = page.Next
	}
	if seen != count || pages < 2 {
		t.Errorf("%d samples came in %d pages", seen, pages)
	}
}
