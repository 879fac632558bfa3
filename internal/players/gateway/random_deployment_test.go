package gateway_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/space"
)

func (r *rig) randomRelease(last release) release {
	next := last
	next.price++
	if r.rng.IntN(2) == 0 {
		next.components = nil
		for _, i := range r.rng.Perm(4)[:1+r.rng.IntN(4)] {
			audience := []string{"server", "owner", "group", "nearby", "nearby"}[r.rng.IntN(5)]
			next.components = append(next.components, scripted{fmt.Sprint("c", i), audience, r.rng.IntN(2) == 0})
		}
	} else if r.rng.IntN(2) == 0 {
		next.components = slices.Clone(last.components)
		slices.Reverse(next.components)
	}
	if r.rng.IntN(3) == 0 {
		next.shout = strings.Repeat("a", r.rng.IntN(4))
	}
	if r.rng.IntN(3) == 0 {
		next.tickRate = []int{5, 20, 30, 60}[r.rng.IntN(4)]
	}
	if r.rng.IntN(3) == 0 {
		next.wall = r.rng.IntN(2) * (450 + r.rng.IntN(100))
	}
	return next
}

// wardrobe has the text that each entity was last given in each of the script's components.
type wardrobe map[worldd.Entity]map[string]string

// expectWardrobe waits until a guest has just the script's components that it may see.
func (r *rig) expectWardrobe(g *guest, d release, all wardrobe) {
	var party []worldd.Entity
	r.do(func(tx *worldd.Tx) { party = slices.Collect(tx.Group("party")) })
	for _, seen := range g.AppendEntities(nil) {
		e := worldd.Entity(seen.ID)
		isMate := slices.Contains(party, e) && slices.Contains(party, g.entity)
		maySee := map[string]bool{"owner": e == g.entity, "group": e == g.entity || isMate, "nearby": true}
		want := map[string]string{}
		for _, c := range d.components {
			if text, has := all[e][c.name]; has && maySee[c.audience] {
				want[c.name] = c.json(text)
			}
		}
		r.expectWorn(g, e, want)
	}
}

// hasWalls reports whether a guest has the walls of the row that it stands in, as far as it has that in full.
func (r *rig) hasWalls(g *guest) bool {
	isSame := true
	r.do(func(tx *worldd.Tx) {
		here := tx.Position(g.entity)
		for x := -60; x <= 60; x++ {
			at := here.Add(space.Metres(x, 0, 0))
			cell, _ := g.Cell(at)
			isSame = isSame && cell.Wall == tx.Cell(at).Wall
		}
	})
	return isSame
}

func TestPicturesEqualTheWorldAfterRandomDeployments(t *testing.T) {
	seeded(t, 2, 200, func(t *testing.T, r *rig) {
		d := release{components: []scripted{{"c0", "nearby", false}}}
		r.deploy(d)
		var guests []*guest
		for i, storm := range []conditions{
			{delay: 10 * time.Millisecond},
			{loss: 0.15, delay: 40 * time.Millisecond},
			{loss: 0.05, duplicates: 0.2, delay: 20 * time.Millisecond, jitter: 80 * time.Millisecond},
		} {
			guests = append(guests, r.joinIn(storm, fmt.Sprint("p", i), 490+10*i, 60))
		}
		const calls = 20
		var callers sync.WaitGroup
		for _, g := range guests {
			callers.Go(func() {
				for range calls {
					must(t, g.call("earn", 1))
					must(t, g.Query(t.Context(), "price", none{}, nil))
					time.Sleep(100 * time.Millisecond)
				}
			})
		}

		var mobs []worldd.Entity
		var shouts []string
		worn := wardrobe{}
		seen := picture{}
		for step := range 300 {
			r.changeAtRandom(&mobs, guests)
			g := guests[r.rng.IntN(len(guests))]
			switch choice := r.rng.IntN(20); {
			case choice < 2:
				d = r.randomRelease(d)
				r.deploy(d)
			case choice < 4:
				g.Steer(space.Metres(r.rng.IntN(3)-1, 0, r.rng.IntN(3)-1), space.Vec{})
			case choice < 7:
				r.shout(step)
				shouts = append(shouts, fmt.Sprint("shout", d.shout, " ", step))
			case choice < 12:
				// A long text takes an entity several messages.
				r.dressAtRandom(g, d, worn, fmt.Sprint(step, strings.Repeat("x", r.rng.IntN(2)*600)))
			}
			seen.follow(t, guests[0])
			time.Sleep(time.Duration(r.rng.IntN(2)*r.rng.IntN(100)) * time.Millisecond)
		}
		callers.Wait()
		r.stopAll(mobs, guests)

		for _, g := range guests {
			for deadline := time.Now().Add(time.Minute); r.disagreement(g) != ""; time.Sleep(time.Second) {
				if time.Now().After(deadline) {
					t.Fatal(r.disagreement(g))
				}
			}
			r.expectWardrobe(g, d, worn)
			r.within(time.Minute, "the walls", func() bool { return r.hasWalls(g) })
			var heard []string
			r.within(time.Minute, "the notices", func() bool {
				heard = append(heard, g.shouts()...)
				return len(heard) >= len(shouts)
			})
			if !slices.Equal(heard, shouts) || g.gold() != calls {
				t.Errorf("it has %d gold, and has heard %q, want %q", g.gold(), heard, shouts)
			}
		}
		r.expectUnbroken(guests...)
	})
}

// dressAtRandom dresses one of the entities that a guest sees, if that is still there.
func (r *rig) dressAtRandom(g *guest, d release, worn wardrobe, text string) {
	entities := g.AppendEntities(nil)
	e := worldd.Entity(entities[r.rng.IntN(len(entities))].ID)
	isAlive := false
	r.do(func(tx *worldd.Tx) { isAlive = tx.Alive(e) })
	if !isAlive {
		return
	}
	r.dress(text, e)
	if worn[e] == nil {
		worn[e] = map[string]string{}
	}
	for _, c := range d.components {
		worn[e][c.name] = text
	}
}

// lossyConn loses a fifth of the packets that it receives, and lets a fifth be overtaken by the next.
type lossyConn struct {
	net.Conn
	rng       *rand.Rand
	overtaken []byte
}

func (c *lossyConn) Read(buf []byte) (int, error) {
	if late := c.overtaken; late != nil {
		c.overtaken = nil
		return copy(buf, late), nil
	}
	for {
		n, err := c.Conn.Read(buf)
		switch choice := c.rng.IntN(5); {
		case err != nil || choice > 1:
			return n, err
		case choice == 1:
			c.overtaken = slices.Clone(buf[:n])
			return c.Conn.Read(buf)
		}
	}
}

func TestDeploymentsReachAPlayerOverALossySocket(t *testing.T) {
	t.Parallel()
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	r := newRigOn(t, 0, socket)
	d := release{components: []scripted{{"c0", "nearby", false}}}
	r.deploy(d)
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "udp", socket.LocalAddr().String())
		return &lossyConn{Conn: conn, rng: rand.New(rand.NewPCG(1, 1))}, err
	}
	config := player.Config{Ticket: r.ticket("alice", new(space.Metres(490, 0, 60))), DialUDP: dial}
	connected, err := player.Connect(t.Context(), config)
	must(t, err)
	defer connected.Abandon()
	g := &guest{Player: connected, entity: worldd.Entity(connected.Self().ID)}

	worn := wardrobe{}
	for step := range 6 {
		d = r.randomRelease(d)
		r.deploy(d)
		r.dressAtRandom(g, d, worn, fmt.Sprint(step))
		must(t, g.call("earn", 1))
	}
	r.expectWardrobe(g, d, worn)
	r.within(time.Minute, "the walls", func() bool { return r.hasWalls(g) })
	schema, err := r.gateway.Schema()
	must(t, err)
	if g.gold() != 6 || !slices.Equal(schema, g.Schema()) {
		t.Errorf("it has %d gold, and the schema %s", g.gold(), g.Schema())
	}
}
