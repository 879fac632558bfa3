package gateway_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

func (r *rig) expectDeployment(g *guest, want player.Deployment) {
	r.t.Helper()
	r.within(time.Minute, "the deployment", func() bool { return len(g.Deployments()) > 0 })
	if got := <-g.Deployments(); got != want {
		r.t.Errorf("the player is told of %+v, want %+v", got, want)
	}
}

func (r *rig) expectWorn(g *guest, e worldd.Entity, want map[string]string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !maps.Equal(g.wears(e), want); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("%s has of entity %d: %.300v, want %.300v", g.Status().Account, e, g.wears(e), want)
		}
	}
}

func (r *rig) expectUnbroken(guests ...*guest) {
	r.t.Helper()
	for _, g := range guests {
		if status := g.Status(); !status.Connected || status.Reconnects > 0 || status.MissedNotices > 0 {
			r.t.Errorf("%+v: %v", status, g.Err())
		}
	}
}

// bytesDuring returns how many bytes a guest is sent during a change and in the 3 seconds after it.
func (r *rig) bytesDuring(g *guest, change func()) int64 {
	before := g.Status().BytesIn
	change()
	time.Sleep(3 * time.Second)
	return g.Status().BytesIn - before
}

const purseView = `containerView("purse", {}, [], (tx) => tx.account);`

func TestADeploymentCostsOnlyWhatItChanges(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		d := release{price: 1, wall: 110, components: []scripted{{"badge", "nearby", false}}, more: purseView}
		for i := range 100 {
			d.more += fmt.Sprintf(`command("c%d", { amount: "int" }, () => {});`, i)
		}
		r.deploy(d)
		r.spawnCrowd(100)
		r.dress("knight", r.mobs...)
		g := r.join("alice", 100, 100)
		purse, err := g.Subscribe("purse", none{})
		must(t, err)
		defer purse.Close()
		must(t, g.call("earn", 5))
		time.Sleep(3 * time.Second)
		atRest := r.bytesDuring(g, func() {})
		const onePacket = 100

		d.price = 2
		if cost := r.bytesDuring(g, func() { r.deploy(d) }) - atRest; cost > onePacket {
			t.Errorf("a new price has cost %d bytes", cost)
		}
		r.expectDeployment(g, player.Deployment{})
		var price int
		must(t, g.Query(t.Context(), "price", none{}, &price))
		if price != 2 {
			t.Errorf("the price is %d", price)
		}

		d.components = slices.Insert(d.components, 0, scripted{"title", "nearby", false})
		d.more += `query("new", {}, () => 0);`
		if cost := r.bytesDuring(g, func() { r.deploy(d) }) - atRest; cost > 6*onePacket {
			t.Errorf("a new component and a new query have cost %d bytes, of a schema of %d", cost, len(g.Schema()))
		}
		r.expectDeployment(g, player.Deployment{SchemaChanged: true})
		must(t, g.Query(t.Context(), "new", none{}, nil))
		schema, err := r.gateway.Schema()
		must(t, err)
		if !slices.Equal(schema, g.Schema()) {
			t.Errorf("the player's schema is %s, and the node's %s", g.Schema(), schema)
		}
		r.expectUnbroken(g)
	})
}

func TestComponentsFollowTheirDeclarations(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		badge := scripted{name: "badge", audience: "nearby"}
		rank := scripted{name: "rank", audience: "nearby"}
		mood := scripted{name: "mood", audience: "server"}
		r.deploy(release{components: []scripted{badge, rank, mood}})
		alice, bob := r.join("alice", 100, 100), r.join("bob", 102, 100)
		wolf := r.spawn(104, 100, "wolf")
		// These take the scene several frames to read again, and the wolf comes last.
		r.do(func(tx *worldd.Tx) {
			for range 4500 {
				tx.Spawn(space.Metres(400, 0, 400))
			}
		})
		r.dress("a", alice.entity, wolf)
		expect := func(own []scripted, others ...scripted) {
			t.Helper()
			worn := func(components []scripted) map[string]string {
				all := map[string]string{}
				for _, c := range components {
					all[c.name] = c.json("a")
				}
				return all
			}
			r.expectWorn(alice, alice.entity, worn(own))
			r.expectWorn(bob, alice.entity, worn(others))
			r.expectWorn(bob, wolf, worn(others))
		}
		expect([]scripted{badge, rank}, badge, rank)

		bob.AppendEntityEvents(nil)
		badge.isWide = true
		r.deploy(release{components: []scripted{mood, rank, badge}})
		r.within(time.Second, "the new shape", func() bool {
			for _, event := range bob.AppendEntityEvents(nil) {
				if event.Kind != player.ComponentSet || event.Component.Name() != "badge" {
					t.Errorf("a new shape makes the event %+v", event)
				}
			}
			return bob.wears(wolf)["badge"] == badge.json("a")
		})
		expect([]scripted{badge, rank}, badge, rank)

		rank.audience = "owner"
		mood.audience = "nearby"
		r.deploy(release{components: []scripted{mood, rank}})
		expect([]scripted{rank, mood}, mood)

		// A rollback widens the audience of what was stored meanwhile too.
		r.dress("a", alice.entity, wolf)
		rank.audience = "nearby"
		r.deploy(release{components: []scripted{rank}})
		expect([]scripted{rank}, rank)
		r.expectUnbroken(alice, bob)
	})
}

func TestEachNoticeOfAFrameGoesByItsOwnSchema(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.join("alice", 100, 100)
		r.shout(0)
		want := []string{"shout 0"}
		for n, name := range []string{"a", "bb", "c"} {
			r.deploy(release{shout: name})
			r.shout(n + 1)
			want = append(want, fmt.Sprint("shout", name, " ", n+1))
		}
		time.Sleep(time.Second)
		if heard := g.shouts(); !slices.Equal(heard, want) {
			t.Errorf("heard %q, want %q", heard, want)
		}
		r.expectUnbroken(g)
	})
}

func TestViewsGoByTheNewRules(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{more: purseView + strings.Replace(purseView, "purse", "gone", 1)})
		g := r.join("alice", 100, 100)
		purse, err := g.Subscribe("purse", none{})
		must(t, err)
		gone, err := g.Subscribe("gone", none{})
		must(t, err)
		time.Sleep(time.Second)
		must(t, purse.Err())

		r.deploy(release{more: `containerView("purse", {}, [], () => refuse("private", "not now"));`})
		time.Sleep(time.Second)
		r.expectCode(purse.Err(), client.ErrRefused)
		r.expectCode(gone.Err(), "unknown_view")
		r.expectUnbroken(g)
	})
}

// deployInsideAFrame makes a deployment in the middle of a frame, which goes on after a pause. The later frames are
// slow, so that a client can act on what one has sent before the next sends more.
func (r *rig) deployInsideAFrame(d release, pause time.Duration) {
	isInFrame := make(chan struct{})
	isDeployed := make(chan struct{})
	enter := sync.OnceFunc(func() { close(isInFrame) })
	synctest.Wait()
	r.gateway.InEachFrame(func() {
		enter()
		<-isDeployed
		time.Sleep(pause)
		pause = 200 * time.Millisecond
	})
	<-isInFrame
	r.deploy(d)
	close(isDeployed)
}

func TestAResultWaitsForItsSchema(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.join("alice", 100, 100)
		r.deployInsideAFrame(release{more: `query("newcomer", {}, () => 0);`}, 200*time.Millisecond)
		must(t, g.Query(t.Context(), "price", none{}, nil))
		if !bytes.Contains(g.Schema(), []byte("newcomer")) {
			t.Error("the result has come before the schema that describes it")
		}
	})
}

func TestAViewsRowsWaitForTheirSchema(t *testing.T) {
	showing := func(field string) release {
		return release{more: fmt.Sprintf(`
			import { onDeploy, table, view } from "worldd/rules";
			const scores = table("scores", { points: "int", newcomer: "bool" }, { indexes: { top: ["-points"] } });
			onDeploy("first score", (tx) => scores.put(tx, "alice", { points: 1n, newcomer: true }));
			view("top", {}, scores.index("top"), { fields: [%q] }, () => ({ limit: 1 }));`, field)}
	}
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(showing("points"))
		g := r.join("alice", 100, 100)
		top, err := g.Subscribe("top", none{})
		must(t, err)
		_, err = top.Next(t.Context())
		must(t, err)

		r.deployInsideAFrame(showing("newcomer"), 0)
		_, err = top.Next(t.Context())
		must(t, err)
		if !bytes.Contains(g.Schema(), []byte("newcomer")) {
			t.Error("the rows have come before the schema that describes them")
		}
	})
}

func TestALongSchemaKeepsToTheBudgetAndLosesNoNotice(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.join("alice", 100, 100)
		r.deploy(release{more: `for (let i = 0; i < 500; i++) command("c" + i, { amount: "int" }, () => {});`})
		r.shout(1)
		must(t, g.call("c499", none{}))
		r.expectDeployment(g, player.Deployment{SchemaChanged: true})
		if heard := g.shouts(); len(heard) != 1 || len(g.Schema()) < gateway.DefaultBudget {
			t.Errorf("heard %q, after a schema of %d bytes", heard, len(g.Schema()))
		}
		r.expectBudget(g, gateway.DefaultBudget)
		r.expectUnbroken(g)
	})
}

func TestPredictionFollowsANewMap(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{wall: 101})
		g := r.joinIn(conditions{delay: 150 * time.Millisecond}, "alice", 100, 100)
		r.do(func(tx *worldd.Tx) { tx.SetCell(space.Metres(97, 0, 100), worldd.Cell{Kind: "pit"}) })
		r.within(time.Second, "the ground", func() bool { return g.Ground().Complete })

		r.deploy(release{wall: 105})
		r.within(time.Second, "the new wall, in the chunk with the pit", func() bool {
			wall, isKnown := g.Cell(space.Metres(105, 0, 100))
			if !isKnown {
				t.Fatal("the ground has blinked")
			}
			pit, _ := g.Cell(space.Metres(97, 0, 100))
			return wall.Wall && pit.Kind == "pit"
		})
		r.expectDeployment(g, player.Deployment{MapChanged: true})
		g.Steer(space.Vec{X: space.Metre}, space.Vec{})
		for range 300 {
			time.Sleep(10 * time.Millisecond)
			if at := g.Self().Position; at.X > 105*space.Metre {
				t.Fatalf("it is drawn at %v", at)
			}
		}
		if x := g.Self().Position.X; x < 104_900 {
			t.Errorf("it has stopped at %d", x)
		}
		r.expectUnbroken(g)
	})
}

func TestMotionGoesOnThroughANewTickRate(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.joinIn(conditions{delay: 40 * time.Millisecond}, "alice", 100, 100)
		runner, stopped := r.spawn(100, 102, "runner"), r.spawn(110, 104, "stopped")
		r.do(func(tx *worldd.Tx) { tx.WalkTo(stopped, space.Metres(120, 0, 104)) })
		time.Sleep(10 * time.Second)
		r.do(func(tx *worldd.Tx) { tx.Steer(runner, space.Vec{X: space.Metre}) })
		g.Steer(space.Vec{X: space.Metre}, space.Vec{})
		time.Sleep(time.Second)

		drawn := func(e worldd.Entity) space.Vec {
			seen, _ := g.Entity(int64(e))
			return seen.Position
		}
		for _, rate := range []int{60, 10, 30} {
			before := []space.Vec{drawn(g.entity), drawn(runner)}
			r.deploy(release{tickRate: rate})
			for range 150 {
				time.Sleep(10 * time.Millisecond)
				for i, e := range []worldd.Entity{g.entity, runner} {
					at := drawn(e)
					if step := at.X - before[i].X; step < 0 || step > 150 || !at.Near(r.position(e), 2*space.Metre) {
						t.Fatalf("at %d ticks, entity %d goes from %v to %v, and is at %v", rate, e, before[i], at, r.position(e))
					}
					before[i] = at
				}
				if at := drawn(stopped); !at.Near(r.position(stopped), 100) {
					t.Fatalf("at %d ticks, the one that has stopped is drawn at %v", rate, at)
				}
			}
			if status := g.Status(); status.TickRate != int64(rate) {
				t.Errorf("the tick rate is %d, want %d", status.TickRate, rate)
			}
		}
		g.Steer(space.Vec{}, space.Vec{})
		time.Sleep(time.Second)
		if at := drawn(g.entity); !at.Near(r.position(g.entity), 1) || g.Self().Velocity != (space.Vec{}) {
			t.Errorf("the player is drawn at %v, and is at %v", at, r.position(g.entity))
		}
		r.expectUnbroken(g)
	})
}

func TestWhatStaysInARetiredZoneIsOutOfSight(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.join("alice", 495, 100)
		wolf := r.spawn(505, 100, "wolf")
		r.expectKnown(g, wolf, "look=wolf")
		r.deploy(release{retiresEast: true})
		r.expectKnown(g, wolf, "unseen")
		r.deploy(release{})
		r.expectKnown(g, wolf, "look=wolf")
		r.expectUnbroken(g)
	})
}

func TestAPlayerLearnsOfADeploymentThatItWasAwayFor(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.join("alice", 100, 100)
		for _, change := range []func(){func() {}, func() { r.deploy(release{shout: "a", wall: 110, tickRate: 10}) }} {
			if len(g.Deployments()) > 0 {
				t.Error("a login or a reconnection counts as a deployment")
			}
			g.set(cutOff)
			r.within(time.Minute, "the loss", func() bool { return !g.Status().Connected })
			change()
			g.set(conditions{})
			r.within(time.Minute, "the reconnection", func() bool { return g.Status().Connected })
		}
		r.expectDeployment(g, player.Deployment{SchemaChanged: true, MapChanged: true})
	})
}

func TestAClientThatCannotFollowIsToldToConnectAgain(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		for i, breaking := range []release{{shout: "a"}, {tickRate: 10}} {
			r.deploy(release{})
			c := r.login(fmt.Sprint("p", i))
			r.deploy(release{price: 2, wall: 110})
			c.keepUp(300 * time.Millisecond)
			if c.closed != nil {
				t.Fatalf("a new price and a new map end the connection: %v", c.closed)
			}
			r.deploy(breaking)
			c.keepUp(300 * time.Millisecond)
			if c.closed == nil || !c.closed.Retry {
				t.Errorf("%+v ends the connection with %v", breaking, c.closed)
			}
		}
	})
}

func TestAMendedUpgradeSendsItsValuesAgain(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{components: []scripted{{name: "badge", audience: "nearby"}}})
		g := r.join("alice", 100, 100)
		r.dress("a", g.entity)
		for _, suffix := range []string{"?", "!"} {
			r.deploy(release{more: `component("badge", { title: "text" }, "nearby")
				.upgrade(1, { text: "text" }, ({ text }) => ({ title: text + "` + suffix + `" }));`})
			r.expectWorn(g, g.entity, map[string]string{"badge": `{"title":"a` + suffix + `"}`})
		}
		r.expectUnbroken(g)
	})
}

func TestAnEntityThatIsHalfSentEntersWholeUnderTheNewSchema(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		var d release
		want := map[string]string{}
		text := strings.Repeat("x", 2000)
		for i := range 20 {
			c := scripted{name: fmt.Sprint("c", i), audience: "nearby"}
			d.components = append(d.components, c)
			want[c.name] = c.json(text)
		}
		r.deploy(d)
		wolf := r.spawn(102, 100, "wolf")
		r.dress(text, wolf)
		g := r.join("alice", 100, 100)
		time.Sleep(500 * time.Millisecond)
		if _, isShown := g.Entity(int64(wolf)); isShown {
			t.Fatal("the wolf has come whole before the deployment")
		}
		slices.Reverse(d.components)
		r.deploy(d)
		r.expectWorn(g, wolf, want)
		r.expectUnbroken(g)
	})
}

func TestANodeThatCannotRunTheRulesServesNobodyUntilItCan(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.deploy(release{})
		g := r.join("alice", 100, 100)
		var broken world.Catalog
		r.view(func(w *world.World) { broken = w.Catalog() })
		broken.Script = &world.Script{Digest: "one with no modules"}
		must(t, r.Epoch().SetCatalog(broken))
		r.within(time.Second, "the player to be sent away", func() bool { return !g.Status().Connected })
		time.Sleep(2 * time.Second)
		if _, err := r.gateway.Schema(); !errors.Is(err, engine.ErrUnavailable) || g.Status().Connected {
			t.Errorf("the schema gives %v, and the player has %+v", err, g.Status())
		}
		r.deploy(release{price: 2})
		r.within(10*time.Second, "the player to be back", func() bool { return g.Status().Connected })
	})
}
